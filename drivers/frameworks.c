#include "drivers/frameworks.h"

#include "base/words.h"

#include <string.h>

const struct framework frameworks[] = {
    {
        .name = "gtest",
        .body = "TestBody",
        .is_method = true,
        .headers = "*/gtest/* */gmock/*",
        .macros = "*\nTEST(* *\nTEST_[FP](* *\nTYPED_TEST*",
        .checks = "ASSERT_* EXPECT_*",
        .softeners = "#undef GTEST_FATAL_FAILURE_\n"
                     "#define GTEST_FATAL_FAILURE_ GTEST_NONFATAL_FAILURE_\n",
        .adapter = "gtest.cc",
        .libraries = "gmock gtest",
        .filter = "--gtest_filter=",
        .head = "",
        .tail = "\nint main(int argc, char **argv)\n{\n"
                "    testing::InitGoogleTest(&argc, argv);\n    return RUN_ALL_TESTS();\n}\n",
    },
    {
        .name = "boost",
        .body = "test_method",
        .is_method = true,
        .headers = "*/boost/test/*",
        .macros = "*\nBOOST_AUTO_TEST_CASE* *\nBOOST_FIXTURE_TEST_CASE*",
        .checks = "BOOST_CHECK* BOOST_REQUIRE* BOOST_TEST BOOST_TEST_CHECK BOOST_TEST_REQUIRE",
        .softeners = "#define REQUIRE CHECK\n", // The level that its macros pass on.
        .built_in = "boost/test/included/",
        .adapter = "boost.cc",
        .libraries = "boost_unit_test_framework",
        .filter = "--run_test=",
        .head = "#define BOOST_TEST_DYN_LINK\n#define BOOST_TEST_MODULE repro\n",
        .tail = "",
    },
    {
        .name = "tct",
        .body = "utc_* UTC_* ITc_* CTc_*",
        .startup = "*_startup",
        .cleanup = "*_cleanup",
        .headers = "",
        .macros = "*\nint?utc_* *\nint?ITc_*",
        .checks = "assert assert_*",
        .softeners =
            "#define CALLFUZZ_CHECK(holds) \\\n"
            "    do { if (!(holds)) callfuzz_fail(__FILE__, __LINE__, #holds); } while (0)\n"
            "#define assert(a) CALLFUZZ_CHECK(a)\n"
            "#define assert_eq(a, b) CALLFUZZ_CHECK((a) == (b))\n"
            "#define assert_neq(a, b) CALLFUZZ_CHECK((a) != (b))\n"
            "#define assert_gt(a, b) CALLFUZZ_CHECK((a) > (b))\n"
            "#define assert_geq(a, b) CALLFUZZ_CHECK((a) >= (b))\n"
            "#define assert_lt(a, b) CALLFUZZ_CHECK((a) < (b))\n"
            "#define assert_leq(a, b) CALLFUZZ_CHECK((a) <= (b))\n",
        .libraries = "",
        .head = "",
        .tail = "",
    },
    {0},
};

const struct framework *frameworks_find(const char *name)
{
    const struct framework *framework = frameworks;
    while (framework->name && strcmp(framework->name, name) != 0)
        framework++;
    return framework->name ? framework : NULL;
}

const char *frameworks_find_copy(const char *text)
{
    for (const struct framework *framework = frameworks; framework->name; framework++) {
        const char *folder = framework->built_in ? strstr(text, framework->built_in) : NULL;
        if (folder)
            return (const char *)memrchr(folder, '/', strlen(framework->built_in) - 1) + 1;
    }
    return NULL;
}

bool frameworks_own(const char *path)
{
    for (const struct framework *framework = frameworks; framework->name; framework++)
        if (words_match(path, framework->headers))
            return true;
    return false;
}
