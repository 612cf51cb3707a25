#!/usr/bin/env bats
# C++ libraries, through each verb.
# shellcheck disable=SC2016 # The dollars are those of rules and of jq.

load common

ATLAS=$FIXTURES/atlas

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    # As a distribution ships it.
    c++ -std=c++17 -O1 -fPIC -shared "$ATLAS/atlas.cc" -o libatlas.so
    callfuzz build -o learned -H "$ATLAS/atlas.hpp" -l "$PWD/libatlas.so"
    callfuzz learn learned
}

setup() {
    FIRST=$BATS_FILE_TMPDIR
    cd "$BATS_TEST_TMPDIR" || return
    cp -a "$FIRST/learned" work
}

# with_text TEXT STATEMENTS: writes a program to a.txt, with that text as <1> and <2>, and an atlas
# as <3>.
with_text() {
    echo "<0> load char[] = \"$1\"; <1> load const char* = &<0>; <2> load size_t = len(<0>)
        <3> call geo::Atlas::Atlas() (); $2" >a.txt
}

# finds FILTER: a.txt gives one finding, of which that holds.
finds() {
    callfuzz triage work a.txt --json | tee /dev/stderr >found.json
    holds "length == 1 and (.[0] | .reproduced and $1)" found.json
}

# have_bugs NAME...: each of the functions has a finding that is a bug.
have_bugs() {
    local name
    for name; do
        grep -qs '"verdict": *"bug"' work/findings/*-"$name"-*/finding.json || return
    done
}

# own_cxx HEADER: a library that is all in its header, as a campaign in ./work.
own_cxx() {
    rm -r work
    echo "$1" >own.hpp
    callfuzz build -o work -H own.hpp "${@:2}"
}

@test "what is public can be called, and the rest is left out or has its reason" {
    holds '[.functions[].name] as $names | ["geo::Atlas::Parse(std::istream&)", "geo::Width(bool)",
        "geo::Town::operator==", "geo::Range<long>::Holds", "geo::Options::title=", "geo::Atlas::Found",
        "geo::Visitor::Visitor(callbacks)", "geo::Atlas::Count", "geo::Lookup"] - $names == []
        and all($names[]; test("Secret|Town\\(const|Named::Named") | not)' work/api.json
    run -0 callfuzz why work geo::Atlas::Watch
    contains "$output" 'which programs cannot make'
    run -0 callfuzz why work geo::Atlas::As
    contains "$output" 'template'
}

@test "each planted bug is found, and nothing else is one" {
    fuzz_until have_bugs Parse Import Seal Reserve
    callfuzz triage work --json | tee /dev/stderr >found.json
    holds 'map(select(.verdict == "bug") | .kind) | sort
        == ["abort", "double-free", "heap-overflow", "leak"]' found.json
    callfuzz report work
    grep -q 'geo::Range&#60;long&#62;::Holds' work/report.html
}

@test "an exception is an error result, unless it ends in std::terminate" {
    with_text x '<4> load unsigned int = 0
        call geo::Atlas::Parse(const std::string&,unsigned int) ? (<3>, <1>, <2>, <4>)'
    callfuzz run work a.txt
    with_text '!' 'call geo::Atlas::Parse(std::istream&) (<3>, <1>, <2>); call geo::Atlas::Seal ? (<3>)'
    finds '.verdict == "bug" and (.symptom | contains("std::terminate"))'
}

@test "a reproducer is C++ as a person would write it" {
    with_text 'M=a long title' '<4> load unsigned int = 64
        call geo::Atlas::Parse(const std::string&,unsigned int) ? (<3>, <1>, <2>, <4>)'
    finds '.verdict == "bug" and .kind == "heap-overflow" and (.reproducer | endswith("repro.cc"))'
    cp "$(jq -r '.[0].reproducer' found.json)" repro.cc
    grep -F 'geo::Atlas *atlas = new geo::Atlas();' repro.cc
    grep -E '^    std::string text\("M=.*", [0-9]+\);' repro.cc
    grep -F '    atlas->Parse(text, 0u); // Fails here.' repro.cc
    clang++ -std=c++17 -fsanitize=address -I"$ATLAS" repro.cc "$ATLAS/atlas.cc" -o repro
    run ! confined "$PWD/repro"
    contains "$output" heap-buffer-overflow
}

@test "new and delete are watched for leaks and for failures" {
    with_text '#' 'call geo::Atlas::Import ? (<3>, <1>, <2>)'
    finds '.verdict == "bug" and .kind == "leak"'
    with_text a 'call geo::Atlas::Import ? (<3>, <1>, <2>); call geo::Atlas::~Atlas (<3>)'
    callfuzz run work a.txt
}

@test "to use what was moved, or a view of what has changed, is the caller's mistake" {
    local town='<4> load geo::Point = {x: 1, y: 2}; <5> call geo::Town::Town (<4>)
        call geo::Atlas::Adopt (<3>, <5>)'
    with_text a "$town; call geo::Town::~Town ? (<5>); call geo::Atlas::Clear ? (<3>)"
    callfuzz triage work a.txt --json | tee /dev/stderr | holds 'map(.verdict) == ["misuse"]'
    with_text a "$town; <6> load size_t = 0; <7> call geo::Atlas::At (<3>, <6>)
        call geo::Atlas::Clear (<3>); call geo::Town::operator== ? (<7>, <7>)"
    callfuzz triage work a.txt --json | tee /dev/stderr | holds 'all(.verdict == "misuse")'
}

@test "every seed and its driver compile cleanly with both compilers" {
    local seed count=0
    # One file of them all is compiled in a tenth of the time.
    for seed in work/seeds/*; do
        count=$((count + 1))
        callfuzz export work "$seed" >"$count.cc"
        grep '^#include' "$count.cc" >>head.cc
        printf 'namespace program%d {\n%s\n}\n' "$count" "$(grep -v '^#include' "$count.cc")" >>body.cc
    done
    ((count > 20))
    callfuzz export work "$seed" --driver >driver.cc
    cat head.cc body.cc >all.cc
    for compiler in c++ clang++; do
        "$compiler" -std=c++17 -fsyntax-only -Wall -Wextra -Werror -I"$ATLAS" all.cc driver.cc
    done
}

@test "options and rules name one overload by its signature, and all by their name" {
    callfuzz build -o work -H "$ATLAS/atlas.hpp" -l "$FIRST/libatlas.so" \
        --skip geo::Width --skip 'geo::Atlas::Parse(std::istream&)'
    run -0 callfuzz why work geo::Width
    [[ $(grep -c 'left out by --skip' <<<"$output") == 3 ]]
    run -2 callfuzz why work geo::Width --json
    cat >work/user.rules <<'END'
func geo::Atlas::Parse(const std::string&, unsigned int)[flags] = $range(1, 2)
func geo::Atlas::At[$ret] = $view
END
    callfuzz rules work | grep -F 'geo::Atlas::Parse(const std::string&,unsigned int)[$3] = $range(1, 2)'
    echo 'func geo::Atlas::Parse(float)[$1] = $non_null' >work/user.rules
    run ! callfuzz rules work
    contains "$output" 'user.rules:1'
}

@test "an iterator or an index that is not checked is no bug" {
    own_cxx 'struct Row { Row() : cells(new int[2]()) {} ~Row() { delete[] cells; } Row(const Row &) = delete;
            int operator[](unsigned char i) const { return cells[i]; } private: int *cells; };
        class RowIterator { const int *volatile at = nullptr; public: int Get() const { return *at; } };'
    echo '<0> call Row::Row (); <1> load unsigned char = 5; call Row::operator[] ? (<0>, <1>)' >a.txt
    echo '<0> call RowIterator::RowIterator (); call RowIterator::Get ? (<0>)' >b.txt
    callfuzz triage work a.txt b.txt --json | tee /dev/stderr >found.json
    holds 'length > 0 and all(.verdict == "hardening")' found.json
}

@test "each overload is the one that is called" {
    own_cxx '#include <array>
        #include <span>
        #include <string>
        inline int text(const std::string &) { return 1; } inline int text(std::string &) { return 2; }
        inline int number(const int &) { return 1; } inline int number(int &) { return 2; }
        inline int load(int) { return 1; } inline int load(int, const std::array<int, 2> &) { return 2; }
        inline int last(std::span<const char, 3> bytes) { return bytes.size() == 3; }
        inline int cost$0(int) { return 1; }
        struct Maker { std::string s; int make() & { return 2; } int make() && { return 1; } };' -- -std=c++20
    cat >a.txt <<'END'
<0> load char[] = "abc"; <1> load const char* = &<0>; <2> load size_t = len(<0>); <3> load int = 1
<4> call text(const std::string&) (<1>, <2>); assert fatal eq(<4>, <3>)
<5> call number(const int&) (<3>); assert fatal eq(<5>, <3>)
<6> call last (<1>); assert fatal eq(<6>, <3>)
<7> call cost$0 (<3>); assert fatal eq(<7>, <3>)
<8> call Maker::Maker (); <9> call Maker::make()&& (<8>); assert fatal eq(<9>, <3>)
END
    callfuzz run work a.txt
    callfuzz export work a.txt >repro.cc
    build_as_told repro.cc
    confined "$PWD/repro"
    holds '[.skipped[].function] == ["load(int,const std::array<int,2>&)"]' work/api.json
}

@test "what is inherited, instantiated or made by a factory is reached, or has its reason" {
    own_cxx '#include <string>
        template <class T> class Stack { std::string s; public: Stack() {} void push(T) {}
            explicit operator bool() const { return true; } template <class U> void put(U) {} };
        using Numbers = Stack<int>;
        template <class T> struct Never { int get() { return 1; } };
        class Base { std::string s; public: explicit Base(int) {} int get() const { return 1; } };
        struct Heir : Base { using Base::Base; };
        struct Hider : private Base { Hider() : Base(1) {} using Base::get; };
        struct Loop { virtual ~Loop() = default; virtual int step() & = 0; int run() { return step() | 1; } };
        struct Sink { virtual ~Sink() = default; virtual int &at() = 0; };
        inline void pour(Sink &) {}
        class Codec { protected: ~Codec() = default; std::string s; friend void destroyCodec(Codec *); };
        inline Codec *createCodec() { return new Codec; }
        inline void destroyCodec(Codec *codec) { delete codec; }
        typedef struct { std::string s; } Plain;'
    holds '[.skipped[].function] | sort == ["Never", "Sink::Sink(callbacks)", "Stack<int>::put"]' work/api.json
    holds '["Stack<int>::operator bool", "Heir::Heir", "Hider::get", "Plain::Plain"] - [.functions[].name] == []' work/api.json
    callfuzz fuzz work -V 3 -s 1
    local name
    for name in 'Stack<int>::push' Heir::Heir Hider::get Loop::run destroyCodec; do
        callfuzz why work "$name" | grep -F "$name is reached"
    done
}

@test "an object may not outlive one that it was given by reference" {
    own_cxx '#include <memory>
        struct Item { virtual ~Item() = default; volatile int size = 1; };
        class Box { std::unique_ptr<Item> item; public: void own(std::unique_ptr<Item> i) { item = std::move(i); }
            void clear() { item.reset(); } };
        class Viewer { const Item &item; public: explicit Viewer(const Item &i) : item(i) {} ~Viewer() {}
            int look() const { return item.size; } };'
    echo '<0> call Item::Item (); <1> call Viewer::Viewer (<0>); <2> call Box::Box ()
        call Box::own (<2>, <0>); call Box::clear (<2>); call Viewer::look ? (<1>)' >a.txt
    finds '.verdict == "misuse" and (.reason | contains("may keep a reference"))'
}

@test "a method's finding is gone once a constructor turns its input down" {
    echo 'class Reader { int mode; public: explicit Reader(int mode); int parse(); };' >reader.hpp
    echo '#include "reader.hpp"
        #include <cstdlib>
        Reader::Reader(int mode) : mode(mode) { if (FIXED && mode == 12345) throw mode; }
        int Reader::parse() { if (mode == 12345) std::abort(); return 0; }' >reader.cc
    echo '<0> load int = 12345; <1> call Reader::Reader (<0>); assert non_null(<1>)
        call Reader::parse ? (<1>)' >a.txt
    c++ -fPIC -shared -DFIXED=0 reader.cc -o libreader.so
    callfuzz build -o reader -H reader.hpp -l ./libreader.so
    callfuzz learn reader
    run callfuzz triage reader a.txt
    contains "$output" Reader-parse-abort
    c++ -fPIC -shared -DFIXED=1 reader.cc -o libreader.so
    callfuzz build -o reader -H reader.hpp -l ./libreader.so
    run -0 callfuzz triage reader
    contains "$output" 'gone  Reader-parse-abort'
}

@test "an object that two calls get by reference has no second holder" {
    own_cxx '#include <vector>
        class List { public: std::vector<char> items; };
        inline void append(char item, List &list) {
            list.items.push_back(item);
            if (list.items.size() == 2 && item == 35) list.items.data()[list.items.capacity()] = 1; }'
    echo '<0> call List::List (); <1> load char = 35; call append (<1>, <0>); call append ? (<1>, <0>)' >a.txt
    finds '.kind == "heap-overflow" and .verdict != "misuse"'
}

@test "what a failed new loses is one finding, and no bug in a library without exceptions" {
    echo '#include <string>
        class Pair { int *a, *b; public: Pair(); Pair(const Pair &) = delete; ~Pair(); };
        int first(), second();' >pair.hpp
    echo '#include "pair.hpp"
        Pair::Pair() : a(new int), b(new int) {} Pair::~Pair() { delete a; delete b; }
        int first() { Pair pair; return std::string(20, 0).size(); } int second() { Pair pair; return 2; }' >pair.cc
    echo 'call first ? () failing allocation 2' >a.txt
    echo 'call second ? () failing allocation 2' >b.txt
    local verdict flag=-fexceptions
    for verdict in bug hardening; do
        c++ -fPIC -shared "$flag" pair.cc -o libpair.so
        callfuzz build -o "$verdict" -H pair.hpp -l ./libpair.so
        callfuzz triage "$verdict" a.txt b.txt --json | tee /dev/stderr | holds "map(.verdict) == [\"$verdict\"]"
        flag=-fno-exceptions
    done
}

@test "a header with a C interface is C, and one that is neither has the better error" {
    own_cxx '#ifdef __cplusplus
        extern "C" {
        #endif
        static inline int one(void) { return 1; }
        #ifdef __cplusplus
        }
        class Wrapper { public: int One() { return one(); } };
        #endif'
    holds '[.functions[].name] == ["one"] and (.cxx | not)' work/api.json
    echo 'namespace n { class c { public: mystery one(); }; }' >bad.hpp
    run -2 callfuzz build -o bad -H bad.hpp
    contains "$output" "unknown type name 'mystery'"
}

@test "diff tells two builds apart" {
    sed 's/return 4;/return 5;/' "$ATLAS/atlas.cc" >other.cc
    c++ -std=c++17 -O0 -fPIC -shared -I"$ATLAS" other.cc -o libother.so
    rm work/seeds/*
    echo '<0> load geo::Point = {x: 1, y: 2}; <1> call geo::Town::Town (<0>)
        call geo::Town::Corners ? (<1>)' >a.txt
    callfuzz pack work a.txt -o work/seeds/town
    run -1 callfuzz diff work -l ./libother.so
    contains "$output" 'Corners'
}

@test "a project is built, fuzzed and covered, and its bundle builds and runs" {
    cp -r "$ATLAS" tree
    printf '%s\n' 'cmake_minimum_required(VERSION 3.10)' 'project(atlas CXX)' 'set(CMAKE_CXX_STANDARD 17)' \
        'add_library(atlas atlas.cc)' 'install(TARGETS atlas)' \
        'install(FILES atlas.hpp DESTINATION include)' >tree/CMakeLists.txt
    callfuzz fuzz -o whole --project tree -V 2 -s 1 --json >all.json || (($? == 1))
    holds '.functions.reached > 35 and .coverage.lines.covered > 70
        and any(.coverage.functions[]; .function == "geo::Atlas::Parse")' all.json
    callfuzz bundle work -o bundle
    export CFLAGS='-O1 -fsanitize=address,fuzzer-no-link'
    # shellcheck disable=SC2086 # They are several words.
    clang++ $CFLAGS -std=c++17 -c tree/atlas.cc
    CXXFLAGS=$CFLAGS OUT=out bundle/build.sh -I tree atlas.o
    mkdir -p scratch/corpus && unzip -q out/callfuzz_fuzzer_seed_corpus.zip -d scratch/corpus
    run -0 confined "$PWD/out/callfuzz_fuzzer" -runs=0 corpus
    [[ $output =~ INITED\ cov:\ ([0-9]+) ]]
    ((BASH_REMATCH[1] > 30))
}

@test "a write through a pointer to const is exported as C++" {
    own_cxx 'namespace pin { inline const int *peek() { static int x; return &x; } inline int weigh() { return 1; } }'
    echo '<0> call pin::peek (); <1> call pin::weigh (); update <0>[0] = <1>; call pin::weigh ? ()' >a.txt
    callfuzz export work a.txt | tee /dev/stderr >a.cc
    grep -q memcpy a.cc
    for compiler in c++ clang++; do
        "$compiler" -std=c++17 -fsyntax-only -Wall -Wextra -Werror -I. a.cc
    done
}

@test "a view that is told to move past its end leaves the check to its caller" {
    own_cxx '#include <cstddef>
        class Piece { const char *at; friend class Text; public:
            void skip(size_t words) { at += 4 * (words + 1); } int first() const { return *at; } };
        class Text { char *bytes = new char[4](); public: Text() = default; Text(const Text &) = delete;
            ~Text() { delete[] bytes; } Piece all() const { Piece p; p.at = bytes; return p; } };'
    echo '<0> call Text::Text (); <1> call Text::all (<0>); <2> load size_t = 0
        call Piece::skip (<1>, <2>); call Piece::first ? (<1>)' >a.txt
    finds '.verdict != "bug" and (.reason | contains("Piece::skip leaves the checks to its caller"))'
}

@test "a function without AFL++'s coverage that starts with a comparison hides no other's operands" {
    echo '#include <string>
        int early(const std::string &text, int n), late(const std::string &text, int n);' >own.hpp
    echo '#include "own.hpp"
        int early(const std::string &, int n) { return n == 0x1234567; }
        int late(const std::string &text, int n) { return (text.size() * 7 + n) * n == 0x75bcd15 ? 0 : -1; }' >own.cc
    AFL_QUIET=1 afl-clang-fast++ -O2 -fPIC -shared own.cc -o libown.so
    callfuzz build -o own -H own.hpp -l ./libown.so
    run -0 callfuzz why own late
    contains "$output" 'with 0x75bcd15'
}
