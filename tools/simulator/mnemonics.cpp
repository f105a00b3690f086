#include "tools/simulator/mnemonics.h"

#include "tools/simulator/operation.h"

namespace lathe::tools::gpu {
namespace {

void replace(std::string& mnemonic, std::string_view part, std::string_view by) {
  if (const size_t at = mnemonic.find(part); at != std::string::npos)
    mnemonic.replace(at, part.size(), by);
}

}  // namespace

void useCommonName(std::string& mnemonic, const Model& model) {
  if (model.series == Series::Gfx8) {
    if (isOneOf(mnemonic, "v_{add,sub,subrev,addc,subb,subbrev}_u32"))
      mnemonic.insert(mnemonic.rfind('_'), "_co");
    if (isOneOf(mnemonic, "v_mad_{f,i,u}16 v_{fma,div_fixup}_f16"))
      mnemonic.insert(mnemonic.rfind('_'), "_legacy");
  } else if (model.series == Series::Gfx12) {
    replace(mnemonic, "_num_", "_");
    if (!mnemonic.starts_with("s_") && !mnemonic.starts_with("v_mad_")) return;
    replace(mnemonic, "add_co_ci", "addc");
    replace(mnemonic, "sub_co_ci", "subb");
    replace(mnemonic, "_co_", "_");
  }
}

}  // namespace lathe::tools::gpu
