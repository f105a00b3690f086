// Loops that need a preheader, in functions of every size. For some, adding that block moves the
// function's table of blocks, and a sanitized build sees any reference that was left behind.

#include "tests/integration/intrinsics/cases.h"

namespace lathe::tools {
namespace {

class Preheaders : public CasesTest {};

TEST_P(Preheaders, AreAddedWhenTheTableOfBlocksIsFull) {
  Cases cases("");
  for (int entries = 1; entries <= 70; ++entries) {
    std::string body = "%x = load i8, ptr %in\nbr label %b0\n";
    std::string starts;
    for (int at = 0; at < entries; ++at) {
      body += concat('b', at, ":\n%c", at, " = icmp eq i8 %x, ", at, "\nbr i1 %c", at,
                     ", label %loop, label %b", at + 1, "\n");
      starts += concat('[', at, ", %b", at, "], ");
    }
    cases.add(
        concat(entries),
        concat(body, 'b', entries, ":\nret void\nloop:\n%i = phi i64 ", starts, R"([%next, %loop]
                     %product = mul i64 %i, 37
                     %old = load volatile i64, ptr %out
                     %sum = add i64 %old, %product
                     store volatile i64 %sum, ptr %out
                     %next = add i64 %i, 1
                     %more = icmp ult i64 %next, 80
                     br i1 %more, label %loop, label %done
                     done:
                     )"),
        0);
  }
  expectAgreement(file("loops.ll", cases.text()), 69);
}

INSTANTIATE_TEST_SUITE_P(On, Preheaders, cpusThatRun(), nameOfCpu);

}  // namespace
}  // namespace lathe::tools
