; error: an input must come before the labels
define void @f() {
  callbr void asm "jmp $0", "!i,r"(i32 1) to label %next [label %far]
next:
  ret void
far:
  ret void
}
