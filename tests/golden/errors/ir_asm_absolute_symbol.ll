; lathe: compile -o /dev/null
; error: the absolute symbol 'answer' is not supported
module asm ".globl answer; .set answer, 42"
