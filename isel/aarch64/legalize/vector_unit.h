// What NEON can do on vector registers, for the legalizer.
#pragma once

#include "isel/legalize/rules.h"

namespace lathe::aarch64 {

isel::VectorRules vectorRules();

}  // namespace lathe::aarch64
