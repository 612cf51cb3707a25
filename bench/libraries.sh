# What there is to know of each benchmark library. Paths are relative to its source tree.
# shellcheck shell=bash disable=SC2034,SC2016 # The variables are for the scripts that source this.

# The five that callfuzz is tuned on, and the Hopper paper's others that Debian has.
readonly CORE=(cjson zlib libpng lcms2 sqlite3) OTHERS=(c-ares libpcap libmagic libvpx libaom)
# Eight with a parser, for parsers.sh. They stay untuned only while nobody studies what callfuzz
# misses in them.
readonly UNTUNED=(gumbo libical libfyaml discount serd tidy libspng brotli)
# Four in C++, for parsers.sh too.
readonly CXX_PARSERS=(tinyxml2 pugixml re2 jsoncpp)
# Our drivers for those of them that ship none.
PARSERS=$(realpath "$(dirname "${BASH_SOURCE[0]}")/parsers")

# describe NAME sets:
#   package, binary   Debian's source package, and the binary package of the library
#   prepare           a command that makes the generated files
#   sources           the source files, as words for the shell to expand
#   flags, links      for the compiler and the linker
#   headers, includes the public headers, and the flags that a caller needs for them
#   drivers           its written fuzz drivers, each as SOURCE|FLAGS|SEED FOLDER|DICTIONARY
#   samples           inputs for callfuzz and the drivers alike, as words for the shell to expand
#   paper             the branch coverage of Hopper's paper after 24 hours, in percent
describe() {
    prepare=true flags=() links=() includes=() drivers=() samples='' paper=null
    case $1 in
    cjson)
        package=cjson=1.7.15-1+deb12u4 file=libcjson.so headers=(cJSON.h) paper=84.1
        binary=libcjson1 sources='cJSON.c' links=(-lm)
        drivers=('fuzzing/cjson_read_fuzzer.c||fuzzing/inputs|fuzzing/json.dict')
        ;;
    zlib)
        package=zlib=1:1.2.13.dfsg-1 file=libz.so headers=(zlib.h) paper=66.6
        binary=zlib1g sources='*.c' prepare='./configure' flags=(-D_LARGEFILE64_SOURCE -DHAVE_HIDDEN)
        ;;
    libpng)
        package=libpng1.6=1.6.39-2+deb12u5 file=libpng.so headers=(png.h) binary=libpng16-16 paper=50.5
        sources='png.c pngerror.c pngget.c pngmem.c pngpread.c pngr*.c pngset.c pngtrans.c pngw*.c'
        prepare='cp scripts/pnglibconf.h.prebuilt pnglibconf.h'
        flags=(-DPNG_ARM_NEON_OPT=0) links=(-lz -lm)
        drivers=('contrib/oss-fuzz/libpng_read_fuzzer.cc|-I.|contrib/pngsuite|contrib/oss-fuzz/png.dict')
        ;;
    lcms2)
        package=lcms2=2.14-2+deb12u1 file=liblcms2.so headers=(include/lcms2.h) paper=37.2
        binary=liblcms2-2 sources='src/*.c' flags=(-Iinclude -DHAVE_GMTIME_R) links=(-lm -lpthread)
        ;;
    sqlite3)
        package=sqlite3=3.40.1-2+deb12u2 file=libsqlite3.so headers=(sqlite3.h) paper=27.4
        binary=libsqlite3-0 sources='sqlite3.c' prepare='./configure && make sqlite3.c'
        links=(-lm -lpthread -ldl) drivers=('test/ossfuzz.c|-I.||')
        ;;
    c-ares)
        package=c-ares=1.18.1-3 file=libcares.so headers=(include/ares.h) includes=(include)
        binary=libc-ares2 sources='src/lib/*.c' flags=(-Iinclude -Isrc/lib -DHAVE_CONFIG_H -D_GNU_SOURCE)
        prepare='cmake -B made && cp made/ares_build.h include && cp made/ares_config.h src/lib'
        drivers=('test/ares-test-fuzz.c|-Iinclude|test/fuzzinput|'
            'test/ares-test-fuzz-name.c|-Iinclude|test/fuzznames|')
        ;;
    libpcap)
        package=libpcap=1.10.3-1 file=libpcap.so headers=(pcap/pcap.h) includes=(.) binary=libpcap0.8
        prepare='./configure --without-libnl --disable-dbus --disable-bluetooth --disable-rdma \
            --disable-usb --disable-netmap --without-dpdk && make grammar.c scanner.c'
        sources='bpf_*.c etherent.c fad-getad.c fmtutils.c gencode.c grammar.c nametoaddr.c optimize.c
            pcap.c pcap-common.c pcap-linux.c pcap-netfilter-linux.c pcap-usb-linux-common.c
            pcap-util.c savefile.c scanner.c sf-*.c missing/strlc*.c'
        flags=(-I. -DHAVE_CONFIG_H -DBUILDING_PCAP)
        drivers=('testprogs/fuzz/fuzz_pcap.c|-I.|tests|' 'testprogs/fuzz/fuzz_filter.c|-I.||'
            'testprogs/fuzz/fuzz_both.c|-I.||')
        ;;
    libmagic)
        # With this prefix, its default database is that of Debian's libmagic-mgc.
        package=file=1:5.44-3 file=libmagic.so headers=(src/magic.h) binary=libmagic1
        prepare='./configure --disable-libseccomp --disable-zlib --disable-bzlib --disable-xzlib \
            --disable-zstdlib --disable-lzlib && make -C src magic.h'
        sources='src/{apprentice,ascmagic,buffer,cdf,cdf_time,compress,der,encoding,fmtcheck,fsmagic}.c
            src/{funcs,is_*,magic,print,readcdf,readelf,softmagic,strlcat,strlcpy}.c'
        flags=(-I. -Isrc -DHAVE_CONFIG_H '-DMAGIC="/usr/share/misc/magic"') links=(-lm)
        ;;
    libvpx)
        # The limits of both codecs are those that their own drivers ask for.
        package=libvpx=1.12.0-1+deb12u5 file=libvpx.so includes=(.) binary=libvpx7
        headers=(vpx/{vpx_decoder,vpx_encoder,vp8dx,vp8cx}.h)
        prepare='./configure --target=generic-gnu --disable-examples --disable-tools --disable-docs \
            --disable-unit-tests --size-limit=12288x12288 && make target=libs libvpx_srcs.txt \
            vpx_version.h vp8_rtcd.h vp9_rtcd.h vpx_scale_rtcd.h vpx_dsp_rtcd.h'
        sources='$(grep "\.c$" libvpx_srcs.txt)' links=(-lm -lpthread)
        flags=(-I. -DNDEBUG -DVPX_MAX_ALLOCABLE_MEMORY=1073741824)
        drivers=('examples/vpx_dec_fuzzer.cc|-I. -DDECODER='{vp8,vp9}'||')
        ;;
    libaom)
        package=aom=3.6.0-1+deb12u2 file=libaom.so includes=(.) binary=libaom3
        headers=(aom/{aom_decoder,aom_encoder,aomdx,aomcx}.h)
        prepare='cmake -B made -DAOM_TARGET_CPU=generic -DCMAKE_EXPORT_COMPILE_COMMANDS=1 \
            -DENABLE_DOCS=0 -DENABLE_EXAMPLES=0 -DENABLE_TESTS=0 -DENABLE_TOOLS=0 -DCONFIG_LIBYUV=0 \
            -DCONFIG_SIZE_LIMIT=1 -DDECODE_HEIGHT_LIMIT=12288 -DDECODE_WIDTH_LIMIT=12288'
        sources='$(jq -r ".[].file" made/compile_commands.json |
            sed -n "s|.*/tree/\(.*\.c\)$|\1|p" | grep -v gen_src | sort -u)'
        flags=(-I. -Imade -DNDEBUG -DAOM_MAX_ALLOCABLE_MEMORY=1073741824) links=(-lm -lpthread)
        drivers=('examples/av1_dec_fuzzer.cc|-I. -Imade||examples/av1_dec_fuzzer.dict')
        ;;
    gumbo)
        package=gumbo-parser=0.10.1+dfsg-5 file=libgumbo.so headers=(src/gumbo.h) binary=libgumbo1
        sources='src/*.c' drivers=("$PARSERS/gumbo.c|-Isrc||")
        ;;
    libical)
        # Without ICU, so that the branches do not depend on what the machine has installed.
        package=libical3=3.0.16-1 file=libical.so headers=(made/src/libical/ical.h) binary=libical3
        prepare='cmake -B made -DWITH_CXX_BINDINGS=0 -DICAL_GLIB=0 -DICAL_BUILD_DOCS=0 \
            -DLIBICAL_BUILD_TESTING=0 -DCMAKE_DISABLE_FIND_PACKAGE_ICU=1 \
            -DCMAKE_DISABLE_FIND_PACKAGE_BerkeleyDB=1 && make -C made ical-header'
        sources='src/libical/*.c made/src/libical/*.c' includes=(src/libical) links=(-lpthread)
        flags=(-Imade -Imade/src/libical -Isrc/libical -DHAVE_CONFIG_H -Dlibical_ical_EXPORTS
            '-DPACKAGE_DATA_DIR="/usr/share/libical"')
        drivers=("$PARSERS/libical.c|-Imade/src -Isrc/libical||") samples='test-data/*.ics'
        ;;
    libfyaml)
        package=libfyaml=0.7.12-2 file=libfyaml.so headers=(include/libfyaml.h) binary=libfyaml0
        sources='src/lib/*.c src/xxhash/xxhash.c' prepare='./configure'
        flags=(-I. -Iinclude -Isrc/lib -Isrc/xxhash -DHAVE_CONFIG_H -D_GNU_SOURCE -fvisibility=hidden)
        drivers=("$PARSERS/libfyaml.c|-Iinclude||") samples='test/emitter-examples/*.yaml'
        ;;
    discount)
        # Without the glitch, it writes mail addresses in a random way.
        package=discount=2.2.7-2 file=libmarkdown.so headers=(mkdio.h) binary=libmarkdown2
        prepare='./configure.sh --debian-glitch && make blocktags'
        sources='{mkdio,markdown,dumptree,generate,resource,docheader,version,toc,css,xml,Csio}.c
            {xmlpage,basename,emmatch,github_flavoured,setup,tags,html5,flags}.c'
        flags=(-I. '-DBRANCH=""' '-DVERSION="2.2.7"')
        drivers=("$PARSERS/discount.c|-I.||") samples='tests/*.text tests/data/*.text'
        ;;
    serd)
        package=serd=0.30.16-1 file=libserd.so headers=(include/serd/serd.h) binary=libserd-0-0
        sources='src/{base64,byte_source,env,n3,node,reader,string,system,uri,writer}.c' links=(-lm)
        flags=(-Iinclude -DSERD_INTERNAL -D_POSIX_C_SOURCE=200809L -fvisibility=hidden)
        drivers=("$PARSERS/serd.c|-Iinclude||") samples='test/*/*.{ttl,trig,nt,nq}'
        ;;
    tidy)
        package=tidy-html5=2:5.6.0-11 file=libtidy.so headers=(include/{tidy,tidybuffio}.h)
        binary=libtidy5deb1 sources='src/*.c' drivers=("$PARSERS/tidy.c|-Iinclude||")
        flags=(-Iinclude -DSUPPORT_LOCALIZATIONS=1 -DSUPPORT_CONSOLE_APP=1 '-DLIBTIDY_VERSION="5.6.0"'
            '-DRELEASE_DATE="2017/11/25"')
        ;;
    libspng)
        package=libspng=0.7.3-3 file=libspng.so headers=(spng/spng.h) binary=libspng0
        sources='spng/spng.c' links=(-lz -lm) samples='tests/images/*.png'
        drivers=('tests/spng_read_fuzzer.c|-DSPNGT_HAVE_FMEMOPEN||')
        ;;
    brotli)
        # Debian splits it into three binaries, so the qemu and e9 variants do not work.
        package=brotli=1.0.9-2 file=libbrotli.so headers=(c/include/brotli/{decode,encode}.h)
        binary=libbrotli1 sources='c/{common,dec,enc}/*.c' includes=(c/include) links=(-lm)
        flags=(-Ic/include) drivers=("$PARSERS/brotli.c|-Ic/include||")
        samples='tests/testdata/*.compressed'
        ;;
    tinyxml2)
        package=tinyxml2=9.0.0+dfsg-3.1 file=libtinyxml2.so headers=(tinyxml2.h) binary=libtinyxml2-9
        sources='tinyxml2.cpp' links=(-lstdc++) drivers=("$PARSERS/tinyxml2.cc|-I.||")
        ;;
    pugixml)
        package=pugixml=1.13-0.2 file=libpugixml.so headers=(src/pugixml.hpp) binary=libpugixml1v5
        sources='src/pugixml.cpp' links=(-lstdc++ -lm) drivers=("$PARSERS/pugixml.cc|-Isrc||")
        ;;
    re2)
        # Debian's package leaves out the generated tables. To make them needs unicode-data.
        prepare='patch -p1 <debian/patches/debian-unicode-data.patch && cd re2 &&
            perl make_perl_groups.pl >perl_groups.cc && python3 make_unicode_groups.py >unicode_groups.cc &&
            python3 make_unicode_casefold.py >unicode_casefold.cc'
        package=re2=20220601+dfsg-1 file=libre2.so headers=(re2/{re2,set,filtered_re2}.h) binary=libre2-9
        sources='re2/*.cc util/{rune,strutil}.cc' flags=(-I. -DNDEBUG) includes=(.)
        links=(-lstdc++ -lm -lpthread) drivers=('re2/fuzzing/re2_fuzzer.cc|-I.||')
        ;;
    jsoncpp)
        package=libjsoncpp=1.9.5-4 file=libjsoncpp.so headers=(include/json/json.h) binary=libjsoncpp25
        sources='src/lib_json/*.cpp' flags=(-Iinclude) includes=(include) links=(-lstdc++ -lm)
        drivers=('src/test_lib_json/fuzz.cpp|-Iinclude||')
        ;;
    *) return 1 ;;
    esac
}

# copy_samples TREE FOLDER: at even steps through their sorted paths, since neighbours tend to be alike.
copy_samples() (
    most=50 limit=16384 found=()
    cd "$1" && eval "found=($samples)" || exit
    ((${#found[@]} > 0)) || die "no sample matches $samples"
    mapfile -t found < <(find "${found[@]}" -type f ! -empty -size "-${limit}c" | LC_ALL=C sort)
    count=$((${#found[@]} < most ? ${#found[@]} : most))
    ((count > 0)) || die "no sample under $limit bytes matches $samples"
    for ((i = 0; i < count; i++)); do
        path=${found[i * ${#found[@]} / count]}
        cp "$path" "$2/${path//[\/ ]/-}" || exit
    done
)

# Some of them send packets if they can, so all run in an empty network namespace.
offline() {
    bwrap --unshare-net --die-with-parent --dev-bind / / "$@"
}
