// Applies the table of treatments to the parts of a module. Each function fails, and names what it
// found, if its argument asks for something that Lathe refuses.
#pragma once

#include <span>
#include <string>

#include "jit/llvm/treatments.h"

namespace llvm {
class Attribute;
class AttributeList;
class AttributeSet;
class GlobalObject;
class Module;
}  // namespace llvm

namespace lathe::jit::translate {

[[noreturn]] void refuse(llvm::Attribute attribute);

/// Whether a string attribute's value says that it is turned off.
bool isOff(llvm::Attribute attribute);

void checkBodyAttributes(llvm::AttributeSet attributes);
void checkInterfaceAttributes(llvm::AttributeList attributes);

/// Its metadata and its other properties.
void checkDefinition(const llvm::GlobalObject& global);

/// What nothing may have attached. Asking for these few is quicker than listing what it has.
std::span<const unsigned> refusedMetadataKinds();
[[noreturn]] void refuseMetadata(unsigned kind);

/// Its flags and its named metadata.
void checkModule(const llvm::Module& module);

/// As IR text spells it.
std::string nameOfConvention(unsigned convention);

}  // namespace lathe::jit::translate
