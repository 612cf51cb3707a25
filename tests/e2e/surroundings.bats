# What a program gives a library besides memory: folders, sockets, integer handles and streams.
# shellcheck disable=SC2016 # A dollar sign starts the words of a rule.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

has_rule() {
    contains "$(callfuzz rules work)" "$1"
}

# is_reproduced_bug PROGRAM: it faults in the harness, and so does its C file in the sandbox.
is_reproduced_bug() {
    run -1 --separate-stderr callfuzz triage work "$1" --json
    holds 'length == 1 and .[0].verdict == "bug" and .[0].reproduced' <<<"$output"
}

# driver_runs PROGRAM: its driver has no warning, leaks nothing and leaves no file behind.
driver_runs() {
    callfuzz export work "$1" --driver >driver.c
    clang -Wall -Wextra -Werror -I. -c driver.c
    clang -fsanitize=fuzzer,address -I. driver.c own.c -o driver
    mkdir scratch
    bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc \
        --bind "$PWD/scratch" "$PWD/scratch" --setenv TMPDIR "$PWD/scratch" ./driver -runs=20 -seed=1
    [[ -z $(ls -A scratch) ]]
}

build_store() {
    build_own 'int store_open(const char *path, unsigned flags); int store_scan(const char *where);
               int store_load(const char *place); int store_skip(const char *dir);' '
        #include <dirent.h>
        #include <fcntl.h>
        #include <stdio.h>
        #include <unistd.h>
        static int open_in(const char *folder, const char *name, int flags) {
            char path[300]; snprintf(path, sizeof path, "%.200s/%s", folder, name); return open(path, flags, 0600); }
        int store_open(const char *path, unsigned flags) {
            int fd = !path ? -1 : flags & 1 ? open(path, O_RDWR) : open_in(path, "lock", O_RDWR | O_CREAT);
            return fd < 0 ? -1 : close(fd); }
        int store_scan(const char *where) {
            char head[4]; DIR *folder = where ? opendir(where) : NULL; if (!folder) return -1;
            int fd = open_in(where, "file", O_RDONLY);
            if (read(fd, head, 4) == 4 && !memcmp(head, "BOOM", 4)) abort();
            close(fd); return closedir(folder); }
        int store_load(const char *place) { int fd = place ? open(place, O_RDONLY) : -1; return fd < 0 ? -1 : close(fd); }
        int store_skip(const char *dir) { return dir != NULL; }'
}

@test "a folder is guessed from a name, and learned from what is opened in it" {
    build_store
    has_rule 'func store_skip[$0] = $folder'
    callfuzz learn work
    has_rule 'func store_open[$0] = $folder'
    has_rule 'func store_scan[$0] = $folder'
    has_rule 'func store_load[$0] = $read_file'
}

@test "a folder holds its file, in the harness and in C" {
    build_store
    echo '<0> load char[] = "BOOM"; <1> file read <0> as folder; call store_scan (<1>)' >full.txt
    is_reproduced_bug full.txt
    echo '<0> file write as folder; <1> load unsigned int = const 0; <2> call store_open (<0>, <1>)
          assert fatal eq(<2>, <1>)' >empty.txt
    callfuzz run work empty.txt
    driver_runs empty.txt
}

build_link() {
    build_own 'struct link; struct link *link_new(int n); void link_free(struct link *l);
               int link_ask(struct link *l); int chat(int fd); int slurp(int fd);' '
        #include <sys/socket.h>
        #include <unistd.h>
        struct link { int fd; };
        struct link *link_new(int n) { struct link *l = malloc(sizeof *l); l->fd = n; return l; }
        void link_free(struct link *l) { free(l); }
        int link_ask(struct link *l) {
            char answer[8]; if (!l || send(l->fd, "hi", 2, 0) != 2) return -1;
            if (recv(l->fd, answer, 8, 0) == 4 && recv(l->fd, answer, 8, 0) == 0 && !memcmp(answer, "BOOM", 4)) abort();
            return 0; }
        int chat(int fd) {
            int type = 0; socklen_t size = sizeof type; char text[8]; struct iovec part = {text, 8};
            struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
            if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) || type != SOCK_STREAM) return -1;
            part.iov_len = recvmsg(fd, &message, 0);
            return sendmsg(fd, &message, 0); }
        int slurp(int fd) { char byte; return read(fd, &byte, 1); }'
}

@test "a socket is learned from the calls on it, also where it was handed over earlier" {
    build_link
    callfuzz learn work
    has_rule 'func chat[$0] = $socket'
    has_rule 'func link_new[$0] = $socket'
    run -1 grep 'slurp.*socket' work/learned.rules
}

@test "a socket takes what is sent, gives its bytes and then ends, in the harness and in C" {
    build_link
    echo '<0> load char[] = "BOOM"; <1> file read <0> as socket; <2> call link_new (<1>); call link_ask (<2>)' >a.txt
    is_reproduced_bug a.txt
    echo '<0> load char[] = const "abc"; <1> file read <0> as socket; <2> call chat (<1>); <3> load int = const 3
          assert fatal eq(<2>, <3>)' >echo.txt
    callfuzz run work echo.txt
    driver_runs echo.txt
}

build_tables() {
    build_own 'typedef unsigned db_table; typedef int db_reply; struct db; struct txn;
               struct db *db_new(void); int txn_begin(struct db *d, struct txn *outer, struct txn **made);
               db_reply table_open(struct db *d, db_table *made); int table_rows(struct db *d, db_table t);
               void table_close(struct db *d, db_table t); int db_set_max_tables(struct db *d, db_table most);
               const char *db_explain(db_reply r);' '
        struct db { unsigned table; }; struct txn { struct txn *outer; };
        struct db *db_new(void) { return calloc(1, sizeof(struct db)); }
        int txn_begin(struct db *d, struct txn *outer, struct txn **made) {
            if (!d || !made) return -1; *made = malloc(sizeof **made); (*made)->outer = outer; return 0; }
        db_reply table_open(struct db *d, db_table *made) { if (!d || !made) return -1; *made = d->table = 0x5eed17; return 0; }
        int table_rows(struct db *d, db_table t) { if (d && (!t || t != d->table)) abort(); return 0; }
        void table_close(struct db *d, db_table t) { if (d && t) d->table = 0; }
        int db_set_max_tables(struct db *d, db_table most) { return d && most; }
        const char *db_explain(db_reply r) { return r ? "bad" : "good"; }'
}

@test "an integer that a maker stores is a handle, and a status or a count is not" {
    build_tables
    has_rule 'alias db_table <- table_open($1[&])'
    has_rule 'func table_close[$1] = $release'
    run -1 grep 'alias db_reply\|alias.*db_set_max' <(callfuzz rules work)
    callfuzz learn work
    has_rule 'func txn_begin[$1] = $optional'
    contains "$(callfuzz show work work/seeds/*table_rows*)" 'call table_open'
}

@test "a made-up, foreign or closed integer handle is the caller's mistake" {
    build_tables
    local start='<0> call db_new (); <1> load db_table = 0; <2> load db_table* = &<1>'
    echo "$start; call table_rows (<0>, <1>)" >made-up.txt
    echo "$start; call table_open (<0>, <2>); <4> call db_new (); call table_rows (<4>, <1>)" >foreign.txt
    echo "$start; call table_open (<0>, <2>); call table_close (<0>, <1>); call table_rows (<0>, <1>)" >closed.txt
    for program in made-up foreign closed; do
        run --separate-stderr callfuzz triage work $program.txt --json
        holds 'length > 0 and all(.verdict == "misuse")' <<<"$output"
    done
}

@test "a name alone does not make NULL a legal parent" {
    build_own 'struct node; struct node *node_root(void); struct node *node_new(struct node *parent, const char *name);' '
        struct node { int depth; };
        struct node *node_root(void) { return calloc(1, sizeof(struct node)); }
        struct node *node_new(struct node *parent, const char *name) {
            struct node *made = node_root();
            if (name && !strcmp(name, "nested")) made->depth = parent->depth + 1;
            return made; }'
    has_rule 'func node_new[$0] = $optional'
    echo '<0> load struct node* = null; <1> load char[] = "nested"; <2> load const char* = &<1>
          call node_new ? (<0>, <2>)' >a.txt
    run --separate-stderr callfuzz triage work a.txt --json
    holds 'length == 1 and .[0].verdict != "bug"' <<<"$output"
}

@test "an object must be opened first, though a getter gives one that is open" {
    build_own 'struct db; struct txn; struct db *db_new(void); int db_open(struct db *d);
               struct txn *txn_new(struct db *d); struct db *txn_db(struct txn *t);' '
        struct db { int *meta; }; struct txn { struct db *db; int meta; };
        struct db *db_new(void) { return calloc(1, sizeof(struct db)); }
        int db_open(struct db *d) { return d->meta ? -1 : !(d->meta = calloc(1, 4)); }
        struct txn *txn_new(struct db *d) { struct txn *t = malloc(sizeof *t); t->db = d; t->meta = *d->meta; return t; }
        struct db *txn_db(struct txn *t) { return t->db; }'
    callfuzz learn work
    grep -F 'ctx txn_new[$0] <- db_open //' work/learned.rules
    run -1 grep ret_from work/learned.rules
}

@test "a block that a parent keeps for reuse is the caller's to release, and a node of its list is not" {
    build_own 'struct db; struct txn; struct db *db_new(void); void db_free(struct db *d); void txn_free(struct txn *t);
               struct txn *txn_new(void); struct txn *txn_begin(struct db *d); struct txn *list_begin(struct db *d);' '
        struct txn { int is_kept; }; struct db { struct txn *spare, *first; };
        struct txn *txn_new(void) { return calloc(1, sizeof(struct txn)); }
        struct db *db_new(void) {
            struct db *d = malloc(sizeof *d); d->spare = txn_new(); d->spare->is_kept = 1; d->first = txn_new(); return d; }
        void db_free(struct db *d) { free(d->spare); free(d->first); free(d); }
        void txn_free(struct txn *t) { if (!t->is_kept) free(t); }
        struct txn *txn_begin(struct db *d) { return d->spare; }
        struct txn *list_begin(struct db *d) { return d->first; }'
    callfuzz learn work
    has_rule 'func txn_begin[$ret] = $owned'
    has_rule 'func list_begin[$ret] = $borrowed'
    run -1 grep 'txn_begin.*borrowed' work/learned.rules
}

build_player() {
    build_own 'typedef int my_bool; struct in; typedef size_t (*read_fn)(void *, size_t, void *);
               typedef my_bool (*seek_fn)(long, void *); typedef long (*skip_fn)(long, void *);
               typedef long (*tell_fn)(void *); typedef long (*size_fn)(void *);
               struct in *in_new(void); void in_free(struct in *s); void in_set_read(struct in *s, read_fn f);
               void in_set_seek(struct in *s, seek_fn f); void in_set_skip(struct in *s, skip_fn f);
               void in_set_tell(struct in *s, tell_fn f); void in_set_size(struct in *s, size_fn f);
               void in_set_data_length(struct in *s, long n); int in_parse(struct in *s);' '
        struct in { read_fn read; seek_fn seek; skip_fn skip; tell_fn tell; size_fn size; long length; };
        struct in *in_new(void) { return calloc(1, sizeof(struct in)); }
        void in_free(struct in *s) { free(s); }
        void in_set_read(struct in *s, read_fn f) { s->read = f; }
        void in_set_seek(struct in *s, seek_fn f) { s->seek = f; }
        void in_set_skip(struct in *s, skip_fn f) { s->skip = f; }
        void in_set_tell(struct in *s, tell_fn f) { s->tell = f; }
        void in_set_size(struct in *s, size_fn f) { s->size = f; }
        void in_set_data_length(struct in *s, long n) { s->length = n; }
        int in_parse(struct in *s) {
            char byte = 0; long count = 0;
            for (size_t got; (got = s->read(&byte, 1, NULL)) != (size_t)-1;) count += got;
            if (!s->seek || !s->skip || !s->tell || !s->size || count < 3) return -1;
            if (count != s->length || count != s->size(NULL) || s->skip(1, NULL) != -1 || s->seek(count + 1, NULL)) return -2;
            if (!s->seek(1, NULL) || s->skip(1, NULL) != 1 || s->tell(NULL) != 2) return -3;
            if (s->read(&byte, 1, NULL) == 1 && byte == 33) abort();
            return 0; }'
}

@test "callbacks that name one array share a position, in the harness and in C" {
    build_player
    echo 'func in_set_read[$1] = $drains' >work/user.rules
    cat >a.txt <<'END'
<0> load unsigned char[4] = "ab!d"; <1> call in_new ()
<2> load seek_fn = callback moves <0>; call in_set_seek (<1>, <2>)
<3> load read_fn = callback drains <0>; call in_set_read (<1>, <3>)
<4> load skip_fn = callback skips <0>; call in_set_skip (<1>, <4>)
<5> load tell_fn = callback tells <0>; call in_set_tell (<1>, <5>)
<6> load size_fn = callback measures <0>; call in_set_size (<1>, <6>)
<7> load long = len(<0>); call in_set_data_length (<1>, <7>)
call in_parse (<1>)
END
    is_reproduced_bug a.txt
    rm -r work/findings
    sed 's/^<6> load size_fn = callback measures <0>/<8> load char[4] = "else"; <6> load size_fn = callback measures <8>/' a.txt >astray.txt
    run --separate-stderr callfuzz triage work astray.txt --json
    holds 'length == 1 and .[0].verdict != "bug"' <<<"$output"
    sed 's/"ab!d"/const "abcd"/' a.txt >b.txt
    driver_runs b.txt
    sed -i 's/callback tells/callback seeks/' b.txt
    run -2 callfuzz run work b.txt
    contains "$output" 'cannot be a callback that seeks'
}

@test "a stream is put together from its setters, and its answer at the end is learned" {
    build_player
    callfuzz learn work
    has_rule 'func in_set_read[$1] = $drains'
    has_rule 'ctx in_parse[$0] <- in_set_read'
    # Only a whole stream gets it this far.
    contains "$(for seed in work/seeds/*in_parse*; do callfuzz run work "$seed"; done | grep in_parse)" ') = 0'
}

@test "a name for a pointer to bytes that a constructor gives is a handle" {
    build_own 'typedef char *deck; deck deck_create(void); int deck_size(deck d), deck_top(deck d);' \
        'deck deck_create(void) { return calloc(1, 64); }
         int deck_size(deck d) { return d[40]; }
         int deck_top(deck d) { return d[41]; }'
    callfuzz learn work
    contains "$(callfuzz show work work/seeds/*deck_size*)" 'call deck_create'
}
