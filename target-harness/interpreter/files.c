#include "target-harness/interpreter/files.h"

#include "base/memory.h"
#include "sandbox/sandbox.h"
#include "target-harness/interpreter/cells.h"
#include "target-harness/run.h"
#include "target-harness/system/resources.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_SENT = 128 << 10, // It fits in a socket's usual buffer.
};

struct contents {
    const char *bytes; // NULL if the statement has none.
    size_t size;
};

static int hold(int fd)
{
    if (fd < 0)
        run_end(OUTCOME_NO_VALUE);
    resources_opened(fd, FD_PROGRAM);
    return fd;
}

static void let_go(int fd)
{
    close(fd);
    resources_closed(fd);
}

// Returns a descriptor at the start of the file.
static int make_file(const char *name, struct contents contents)
{
    resources_made_file();
    int fd = hold(open(name, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW, 0600));
    if (contents.size > 0 && pwrite(fd, contents.bytes, contents.size, 0) != (ssize_t)contents.size)
        run_end(OUTCOME_NO_VALUE);
    return fd;
}

static void make_folder(const char *name, struct contents contents)
{
    char inner[32];
    resources_made_file();
    if (mkdir(name, S_IRWXU) != 0)
        run_end(OUTCOME_NO_VALUE);
    snprintf(inner, sizeof inner, "%s/file", name);
    if (contents.bytes)
        let_go(make_file(inner, contents));
}

// The far end stays open for what the library sends, but says that it has no more to send itself.
static int make_socket(struct contents contents)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        run_end(OUTCOME_NO_VALUE);
    hold(ends[0]);
    int peer = hold(fcntl(hold(ends[1]), F_DUPFD, SANDBOX_FIRST_PEER));
    let_go(ends[1]);
    if (send(peer, contents.bytes, MIN_OF(contents.size, MOST_SENT), MSG_DONTWAIT) < 0 ||
        shutdown(peer, SHUT_WR) != 0)
        run_end(OUTCOME_NO_VALUE);
    return ends[0];
}

uint64_t files_make(const struct wire *wire, const struct wire_stmt *stmt)
{
    struct contents contents = {0};
    if (stmt->operand_count) {
        const struct object *object = cells_object(stmt->operands[0]);
        contents = (struct contents){object->data,
                                     (size_t)object->length * wire->stmts[stmt->operands[0]].size};
    }
    char name[16];
    snprintf(name, sizeof name, WIRE_FILE_NAME, run.statement);
    switch (stmt->variant) {
    case FILE_STREAM:
        return (uintptr_t)fdopen(make_file(name, contents), "r+");
    case FILE_DESCRIPTOR:
        return (uint64_t)make_file(name, contents);
    case FILE_SOCKET:
        return (uint64_t)make_socket(contents);
    case FILE_FOLDER:
        make_folder(name, contents);
        break;
    default:
        let_go(make_file(name, contents));
    }
    return (uintptr_t)objects_create_text(name);
}
