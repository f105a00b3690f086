// Makes a GPU's Object into the relocatable file that PAL, Mesa or a loader with no system takes.
// As under HSA it must define all that it uses, but the driver places its sections.
#pragma once

#include <string>

#include "runtime/object/object.h"

namespace lathe::runtime {

std::string writeDriverObject(const Object& object);

}  // namespace lathe::runtime
