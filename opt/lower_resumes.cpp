#include "opt/lower_resumes.h"

#include "mir/debug_info.h"
#include "mir/edit/editor.h"

namespace lathe::opt {

using namespace mir;

void lowerResumes(Function& function) {
  if (!function.personality) return;
  Editor editor(function);
  SignatureId signature;
  for (const BlockId block : function.blocks.ids()) {
    const Inst resume = function.terminatorOf(block);
    if (resume.opcode != G_RESUME) continue;
    if (!signature) signature = function.addSignature({.parameters = {{p0}}});
    editor.removeTerminator(block);
    editor.call(signature, function.addressOf(function.librarySymbol("_Unwind_Resume")),
                std::array{resume.use(0)}, {});
    editor.unreachable();
  }
  if (function.debug) function.debug->locate({});
}

}  // namespace lathe::opt
