// A reproducer is meant to crash, so only another process can remove its folder. That one has no
// part in the program's output, whose reader may wait for the end of it before reaping the program.

//= folder_includes
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

//=
static void own_folder(void)
{
//= folder_declarations
    // Without libc's headers, which have names that the library may use too.
    char *getenv(const char *), *mkdtemp(char *), *realpath(const char *, char *);
    int chdir(const char *), setenv(const char *, const char *, int), system(const char *);
    void perror(const char *), _Exit(int);

//= folder_making
    const char *parents[] = {getenv("TMPDIR"), "/tmp", "."};
    char folder[4096];
    for (int i = 0; i < 3; i++) {
        if (!parents[i] || !*parents[i])
            continue;
        __builtin_snprintf(folder, sizeof folder, "%s/repro-XXXXXX", parents[i]);
        if (!mkdtemp(folder) || chdir(folder) != 0 || !realpath(".", folder))
            continue;
//= folder_removing
        if (setenv("REPRO_FOLDER", folder, 1) != 0 ||
            system("(trap '' HUP TERM; while kill -0 $PPID; do sleep 0.05; done;"
                   " rm -rf \"$REPRO_FOLDER\") >/dev/null 2>&1 &") != 0)
            perror(folder); // It stays behind.
        return;
    }
    perror("cannot make a temporary folder");
    if (chdir("/proc") != 0) // No file can be made there.
        _Exit(2);
    setenv("HOME", "/proc", 1);
//=
}

// For the reproducer of a unit test.
static void repro_start(void)
{
//= data_declarations
    int chdir(const char *), setenv(const char *, const char *, int), system(const char *);

//= data_above
    (void)!system("mkdir -p .1/.2; ln -s \"$REPRO_DATA\"/../../* .;"
                  " ln -s \"$REPRO_DATA\"/../* .1");
    (void)!chdir(".1/.2");
//= data_inside
    (void)!system("find \"$REPRO_DATA/.\" -mindepth 1 -maxdepth 1"
                  " -xtype f -exec cp {} . ';' -o -exec ln -s {} . ';'");
//=
}
