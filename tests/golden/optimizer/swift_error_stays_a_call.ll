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
; mir 2
; target x86_64
;
; declare @may_fail
; declare @personality
;
; define internal dso_local void @callee() after optimize {
;   %0:_(p0) = G_CONSTANT i64 0
; bb.0:
;   %1:_(p0) = G_CALL swiftcc ptr swifterror @may_fail(ptr swifterror %0)
;   G_RETURN
; }
;
; define odr i32 @caller() after optimize {
;   personality @personality
;   catches null
;   %0:_(s32) = G_CONSTANT i32 0
;   %1:_(s32) = G_CONSTANT i32 1
; bb.0:
;   successors: %bb.1(0.99998474), %bb.2(1.5258789e-05)
;   G_INVOKE %bb.1, %bb.2, catch null
; bb.1:
;   invoke G_CALL void @callee()
;   G_RETURN %0
; bb.2:
;   %2:_(p0), %3:_(s32) = G_LANDINGPAD
;   G_RETURN %1
; }
