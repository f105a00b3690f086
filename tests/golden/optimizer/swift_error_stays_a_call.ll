; Inlined at the invoke, the callee's call would become an invoke, which cannot have a swifterror.
; lathe: compile --target x86_64 --stop-after optimize
declare swiftcc void @may_fail(ptr swifterror)
declare i32 @personality(...)

define internal void @callee() {
  %error = alloca swifterror ptr
  store ptr null, ptr %error
  call swiftcc void @may_fail(ptr swifterror %error)
  ret void
}

define i32 @caller() personality ptr @personality {
  invoke void @callee() to label %done unwind label %pad
done:
  ret i32 0
pad:
  %thrown = landingpad { ptr, i32 } catch ptr null
  ret i32 1
}
; expected:
