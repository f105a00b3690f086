// Shapes that tempt the optimiser: its inliner, its splitting of slots, its view of memory and its
// loop passes.
#pragma once

#include <string>

namespace lathe::bench::growth {

std::string callChain(unsigned size);
std::string callFan(unsigned size);
std::string callGraph(unsigned size);
std::string callCycle(unsigned size);
std::string fields(unsigned size);
std::string members(unsigned size);
std::string accesses(unsigned size);
std::string countedNest(unsigned size);
std::string arrayLoops(unsigned size);

}  // namespace lathe::bench::growth
