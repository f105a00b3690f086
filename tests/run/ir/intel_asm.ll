; In Intel syntax "$$" stands for nothing.
; targets: x86_64

define i32 @main() {
  %r = call i32 asm inteldialect "imul $0, $1, $$6\0Aadd $0, $$-42", "=r,r,~{flags}"(i32 7)
  ret i32 %r
}
