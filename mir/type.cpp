#include "mir/type.h"

#include "support/error.h"

namespace lathe::mir {

void appendTo(std::string& text, Type type) {
  if (type.isVector()) {
    text += concat('<', type.lanes(), " x ", type.element(), '>');
  } else if (type.isPointer()) {
    text += concat('p', type.addressSpace());
  } else {
    text += concat('s', type.bits());
  }
}

}  // namespace lathe::mir
