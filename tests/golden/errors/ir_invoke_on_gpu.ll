; lathe: compile --emit asm --target gfx1100
; error: in function 'f': at 'invoke void @g()': a GPU has no exceptions
declare void @g()
declare i32 @personality(...)

define void @f() personality ptr @personality {
  invoke void @g() to label %done unwind label %cleanup
cleanup:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
done:
  ret void
}
