; Inline asm may ask twice for one value in one register, while the other inputs have to move.
; targets: x86_64

define i64 @digits(i64 %a, i64 %b, i64 %c) {
  %number = call i64 asm "imul $$100, %rsi, %rax; imul $$10, %rdx, %r8; add %r8, %rax; add %rcx, %rax", "=&{ax},{si},{dx},{cx},{cx},~{r8}"(i64 %a, i64 %b, i64 %c, i64 %c)
  ret i64 %number
}

define i32 @main() {
  %number = call i64 @digits(i64 1, i64 2, i64 3)
  %wrong = icmp ne i64 %number, 123
  %status = zext i1 %wrong to i32
  ret i32 %status
}
