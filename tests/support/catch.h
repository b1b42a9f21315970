#pragma once

// Debian 12 has Catch2 2 and conda-forge has 3. The tests use the macros that both offer.
#if SYMDOCTOR_CATCH_MAJOR >= 3
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif
