# The object model: what only the library makes, which variant a function takes, and failed calls.
# shellcheck disable=SC2016 # A dollar sign starts the words of a rule.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

learned() {
    grep -qF "$1" work/learned.rules && return
    echo "not learned: $1" >&2
    cat work/learned.rules >&2
    return 1
}

@test "a struct that is the head of a larger block is opaque, and an array's element is not" {
    build_own 'struct head { int tag; long count; }; struct point { int x, y; };
        struct head *head_new(void); struct point *points_new(void);
        int head_tag(const struct head *h); int point_x(const struct point *p);' '
        struct head *head_new(void) { return calloc(1, 40); }
        struct point *points_new(void) { return calloc(4, sizeof(struct point)); }
        int head_tag(const struct head *h) { return h ? h->tag : 0; }
        int point_x(const struct point *p) { return p ? p->x : 0; }'
    callfuzz learn work
    learned 'type struct head = $opaque'
    run -1 grep 'struct point = $opaque' work/learned.rules
}

@test "a bare void* that is read as an object is a handle, and a cookie is not" {
    build_own 'void *walk_first(void); const char *walk_name(void *at); int walk_tag(void *cookie);' '
        void *walk_first(void) { const char **at = malloc(16); at[0] = at[1] = "a"; return at; }
        const char *walk_name(void *at) { return at ? ((const char **)at)[1] : NULL; }
        int walk_tag(void *cookie) { return cookie != NULL; }'
    callfuzz learn work
    learned 'alias from_walk_first <- walk_name($0)'
    learned 'alias from_walk_first <- walk_first($ret)'
    run -1 grep 'alias.*walk_tag' work/learned.rules
}

@test "a function demands its variant, but not one that works on most variants" {
    build_own 'struct item; struct item *new_list(void); struct item *new_text(void);
        struct item *new_real(void); struct item *new_flag(void);
        int list_size(struct item *i); int is_empty(struct item *i);' '
        struct item { int tag; };
        static struct item *make(int tag) { struct item *i = malloc(4); i->tag = tag; return i; }
        struct item *new_list(void) { return make(0); }
        struct item *new_text(void) { return make(1); }
        struct item *new_real(void) { return make(2); }
        struct item *new_flag(void) { return make(3); }
        int list_size(struct item *i) { if (i && i->tag != 0) abort(); return 0; }
        int is_empty(struct item *i) { if (i && i->tag == 2) abort(); return 0; }'
    callfuzz learn work
    learned 'func list_size[$0] = $ret_from(new_list)'
    [[ $(grep -c ret_from work/learned.rules) == 1 ]]
}

@test "an object that could not be opened is not used, where errno is the status" {
    build_own 'struct db; struct db *db_new(void); int db_open(struct db *d, unsigned char mode);
        int db_count(struct db *d);' '
        #include <errno.h>
        struct db { int count; };
        struct db *db_new(void) { return calloc(1, sizeof(struct db)); }
        int db_open(struct db *d, unsigned char mode) { return mode & 1 ? d->count : (errno = ENOENT); }
        int db_count(struct db *d) { return d->count; }'
    callfuzz learn work
    learned 'func db_open[$ret] = $success(== 0)'
}

@test "the state of a struct that the library clears is not made up" {
    build_own 'struct ring { unsigned long at; }; void ring_init(struct ring *r); int ring_get(struct ring *r);' '
        void ring_init(struct ring *r) { r->at = 0; }
        int ring_get(struct ring *r) { if (r->at) abort(); return 0; }'
    callfuzz learn work
    learned 'func ring_init[$0] = $init'
    learned 'func ring_get[$0] = $need_init'
}

@test "an object that is stored and shared is held" {
    build_own 'struct node; struct node *node_new(void); void node_link(struct node *a, struct node *b);' '
        struct node { struct node *next; };
        struct node *node_new(void) { return calloc(1, sizeof(struct node)); }
        void node_link(struct node *a, struct node *b) { a->next = b; }'
    callfuzz learn work
    learned 'func node_link[$1] = $held_by($0)'
}
