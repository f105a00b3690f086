// What a module offers to later entries and asks of earlier ones, whichever language it is in.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tools/repl/scope.h"

namespace lathe::tools::repl {

struct Interface {
  /// The named functions with bodies, in order.
  std::vector<std::pair<std::string, mir::Signature>> functions;
  /// Those of them that no other module can call.
  std::set<std::string> hidden;
  Scope::Names globals;
  Scope::Names declarations;
  /// How it calls functions that it does not define.
  std::multimap<std::string, mir::Signature> calls;
};

/// Makes the definitions of `input` such that another module can use or replace them.
Interface openUp(Input& input, bool sharesInternals);

/// Whether a call that passes and expects what `call` says suits a function of signature `callee`.
bool suits(const mir::Signature& call, const mir::Signature& callee);

}  // namespace lathe::tools::repl
