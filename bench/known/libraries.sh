# The libraries of known.sh. Those that ../libraries.sh has too differ only in their samples, and in a
# later revision of the package, which has more fixes for the same release.
# shellcheck shell=bash disable=SC2034 # The variables are for the scripts that source this.

readonly KNOWN=(libpng c-ares libbson cjson liblzma zlib libid3tag jbig2dec)

# describe_known NAME sets what `describe` does, and:
#   retarget   a script for sed, which each patch goes through
describe_known() {
    describe "$1" || true # It resets the variables for any name.
    retarget=''
    case $1 in
    libpng) package=libpng1.6=1.6.39-2+deb12u6 samples='contrib/pngsuite/*.png' ;;
    c-ares) package=c-ares=1.18.1-3+deb12u1 samples='test/fuzz{input,names}/*' ;;
    cjson) samples='fuzzing/inputs/*' ;;
    zlib) package=zlib=1:1.2.13.dfsg-1+deb12u1 drivers=("$PARSERS/zlib.c|-I.||") ;;
    libbson)
        package=mongo-c-driver=1.23.1-1+deb12u3 file=libbson.so headers=(src/libbson/src/bson/bson.h)
        prepare='cmake -B made -DBUILD_VERSION=1.23.1 -DENABLE_MONGOC=OFF -DENABLE_TESTS=OFF \
            -DENABLE_EXAMPLES=OFF'
        sources='src/libbson/src/{bson,jsonsl}/*.c src/common/*.c' links=(-lm -lpthread)
        includes=({,made/}src/libbson/src{,/bson})
        flags=("${includes[@]/#/-I}" '-I'{,made/}src/common -D_GNU_SOURCE -DBSON_COMPILATION
            -DJSONSL_PARSE_NAN -DMCOMMON_NAME_PREFIX=_bson_mcommon -fvisibility=hidden)
        drivers=("src/libbson/fuzz/fuzz_test_libbson.c|${includes[*]/#/-I}||")
        samples='src/libbson/tests/{binary/*.bson,json/*.json}'
        ;;
    liblzma)
        package=xz-utils=5.4.1-1+deb12u2 file=liblzma.so headers=(src/liblzma/api/lzma.h)
        prepare='./configure --disable-nls --disable-symbol-versions' links=(-lpthread)
        # shellcheck disable=SC2016 # The shell expands it later.
        sources='$(ls src/liblzma/*/*.c | grep -v "_small\|_tablegen") src/common/tuklib_{cpucores,physmem}.c'
        flags=(-I. -Isrc/common '-Isrc/liblzma/'{api,check,common,delta,lz,lzma,rangecoder,simple}
            -DHAVE_CONFIG_H -DTUKLIB_SYMBOL_PREFIX=lzma_ -fvisibility=hidden)
        includes=(src/liblzma/api) drivers=('tests/ossfuzz/fuzz.c|-Isrc/liblzma/api||')
        samples='tests/files/*.{xz,lzma,lz}'
        ;;
    libid3tag)
        # The release has the compat.c that gperf makes, so a fix goes there and gperf is not needed.
        package=libid3tag=0.15.1b-14 file=libid3tag.so headers=(id3tag.h) sources='*.c' links=(-lz)
        flags=(-I. -DHAVE_ASSERT_H -DHAVE_FTRUNCATE -DHAVE_SYS_STAT_H -DHAVE_UNISTD_H)
        drivers=("$PARSERS/libid3tag.c|-I.||") retarget='s/compat\.gperf/compat.c/'
        ;;
    jbig2dec)
        # Its header takes size_t and uint32_t from whatever comes before it.
        package=jbig2dec=0.19-3+deb12u1 file=libjbig2dec.so headers=(jbig2.h) samples='*.jbig2'
        sources='jbig2{,_arith*,_generic,_halftone,_huff*,_image,_mmr,_page,_refinement}.c
            jbig2_{segment,symbol_dict,text}.c'
        drivers=("$PARSERS/jbig2dec.c|-I.||")
        ;;
    *) return 1 ;;
    esac
}
