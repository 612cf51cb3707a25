// Runs one case of Boost.Test, as its own main would with --run_test.
#include "framework.h"

#ifndef BOOST_TEST_DYN_LINK
#define BOOST_TEST_DYN_LINK // The shared library is the one that is linked.
#endif

#include <boost/test/debug.hpp>
#include <boost/test/execution_monitor.hpp>
#include <boost/test/framework.hpp>
#include <boost/test/tree/observer.hpp>
#include <boost/test/tree/test_unit.hpp>
#include <boost/test/tree/traverse.hpp>
#include <boost/test/tree/visitor.hpp>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <string>

namespace
{

namespace unit = boost::unit_test;

class Observer : public unit::test_observer
{
    // After Boost's own first observer, of priority 0. Until that one is told of the start, its
    // flag for failure is whatever the stack held, and Boost 1.74 reads it after each observer.
    int priority() override
    {
        return 1;
    }

    void assertion_result(unit::assertion_result result) override
    {
        if (result == unit::AR_FAILED)
            callfuzz_fail("", 0, "a check fails");
    }

    void exception_caught(const boost::execution_exception &exception) override
    {
        callfuzz_fail(nullptr, 0,
                      std::string(exception.what().begin(), exception.what().end()).c_str());
    }
};

class Lister : public unit::test_tree_visitor
{
    void visit(const unit::test_case &test) override
    {
        std::string path = test.full_name(), name = test.p_name;
        callfuzz_add(&callfuzz_boost, path.c_str(), name.substr(0, name.find('<')).c_str(),
                     static_cast<unsigned>(test.p_line_num), test.p_id);
    }
};

class Silencer : public unit::test_tree_visitor
{
    bool visit(const unit::test_unit &part) override
    {
        unit::framework::get(part.p_id, unit::TUT_ANY).p_default_status.value =
            unit::test_unit::RS_DISABLED;
        return true;
    }
};

void start()
{
    static char words[][32] = {"harness", "--catch_system_errors=no", "--log_level=nothing",
                               "--report_level=no"};
    static char *arguments[] = {words[0], words[1], words[2], words[3], nullptr};
    static Observer observer;
    unit::framework::init([] { return true; }, 4, arguments);
    unit::framework::finalize_setup_phase();
    unit::framework::register_observer(observer);
    std::set_terminate([] {
        callfuzz_rescue();
        std::abort();
    });
    Lister lister;
    unit::traverse_test_tree(unit::framework::master_test_suite(), lister, true);
}

// Boost 1.74's `run` reads a local flag that it has not yet set, and gives up unless that is 0.
__attribute__((noinline)) void clear_stack()
{
    char room[4096];
    explicit_bzero(room, sizeof room);
}

void run(const char * /*name*/, unsigned long handle)
{
    // With only the case and its suites switched on, the suites' fixtures run too.
    Silencer silencer;
    unit::traverse_test_tree(unit::framework::master_test_suite(), silencer, true);
    for (unit::test_unit_id id = handle; id != unit::INV_TEST_UNIT_ID;) {
        unit::test_unit &part = unit::framework::get(id, unit::TUT_ANY);
        part.p_default_status.value = unit::test_unit::RS_ENABLED;
        id = part.p_parent_id;
    }
    unit::test_unit_id all = unit::framework::master_test_suite().p_id;
    clear_stack();
    unit::framework::run(all, false);
}

void end()
{
    throw boost::execution_aborted();
}

} // namespace

// Boost's own reads /proc for each ancestor of the process, many times in every test.
bool boost::debug::under_debugger()
{
    return false;
}

const callfuzz_framework callfuzz_boost = {start, run, end, false};
