#pragma once

#include <string>
#include <vector>

#include "report/report.h"

// A report in plain words. These quote addresses and the dump's text, unescaped.

namespace fwk::report {

/// "The program crashed: it wrote to address 0x45, a null pointer plus an offset."
std::string what_happened(const Report& report);

/// "f (shop.cc:12) in libshop.so, on thread 2"; empty if no thread crashed or asked for the dump.
std::string where_it_happened(const Report& report);

/// A sentence for each other finding, such as a poison pattern or a likely bit flip.
std::vector<std::string> findings_of(const Report& report);

/// A line for each damaged part of the dump, and each module whose symbols were bad or out of
/// reach.
std::vector<std::string> warnings_of(const Report& report);

}  // namespace fwk::report
