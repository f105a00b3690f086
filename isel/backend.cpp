#include "isel/backend.h"

namespace lathe::isel {

Backend::Backend(const opt::TargetCosts& costs) : optimizer_(costs) {
  for (opt::Pass& pass : optimizer_.passes()) {
    const Pass::Need need = pass.level == opt::Level::O0   ? Pass::Need::Required
                            : pass.level == opt::Level::O1 ? Pass::Need::Optional
                                                           : Pass::Need::Optimizing;
    passes_.push_back({pass.name, mir::Stage::Optimize, need, pass.summary,
                       [run = std::move(pass.run)](const PassContext& c) { run(c.optimizer); },
                       pass.isDue, pass.isEarly});
  }
}

}  // namespace lathe::isel
