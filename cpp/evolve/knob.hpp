#pragma once
#include <cstdlib>
#define K(name, value)                                                                        \
    ([] {                                                                                     \
        static const double v = std::getenv(#name) ? std::atof(std::getenv(#name)) : (value); \
        return v;                                                                             \
    }())
#include <cstdio>
#include "expression/text.hpp"
#include "expression/written_form.hpp"
#include "expression/normal_form.hpp"
#define SHOW(t) ((t).empty() ? "" : symcore::print(symcore::written_form(symcore::normal_form(t, symcore::Domain(60), symcore::Factoring::never)), std::vector<std::string>{"x0","x1","x2","x3","x4","x5","x6","x7","x8","x9"}, 3).c_str())
#define TRACE(...) if (K(TRACE, 0) > 1) std::printf(__VA_ARGS__)
