// Runs one test of GoogleTest through its public interface, which has fixtures, parameters and
// suites right in every version.
#include "framework.h"

#include <cstdlib>
#include <exception>
#include <gtest/gtest.h>
#include <string>

namespace
{

// gtest catches it like any other exception, and goes on with the tear-down.
struct Ended {
};

class Listener : public testing::EmptyTestEventListener
{
    void OnTestPartResult(const testing::TestPartResult &result) override
    {
        if (result.failed())
            callfuzz_fail(result.file_name(), result.line_number(), result.summary());
    }
};

// Of "Prefix/Suite", "Suite/0" or "Name/0", the part that the source spells.
std::string spelt(std::string name, bool has_index)
{
    if (has_index)
        name = name.substr(0, name.rfind('/'));
    return name.substr(name.rfind('/') + 1);
}

void start()
{
    static char program[] = "harness";
    static char *arguments[] = {program, nullptr};
    int count = 1;
    testing::InitGoogleTest(&count, arguments);
    testing::UnitTest &all = *testing::UnitTest::GetInstance();
    delete all.listeners().Release(all.listeners().default_result_printer());
    delete all.listeners().Release(all.listeners().default_xml_generator());
    all.listeners().Append(new Listener);
    std::set_terminate([] {
        callfuzz_rescue();
        std::abort();
    });
    for (int i = 0; i < all.total_test_case_count(); i++) {
        const auto &suite = *all.GetTestCase(i);
        if (std::string(suite.name()) == "GoogleTestVerification") // It makes those itself.
            continue;
        for (int j = 0; j < suite.total_test_count(); j++) {
            std::string test = suite.GetTestInfo(j)->name(), group = suite.name();
            std::string key = spelt(group, suite.type_param()) + "_" + spelt(test, true) + "_Test";
            callfuzz_add(&callfuzz_gtest, group.append(".").append(test).c_str(), key.c_str(), 0,
                         0);
        }
    }
}

void run(const char *name, unsigned long /*handle*/)
{
    testing::GTEST_FLAG(filter) = name;
    static_cast<void>(RUN_ALL_TESTS() == 0); // The listener has been told.
}

void end()
{
    throw Ended();
}

} // namespace

const callfuzz_framework callfuzz_gtest = {start, run, end, false};
