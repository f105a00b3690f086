; A chain of jumps is one block, and a tail call takes its return along if the extensions agree.
; lathe: compile --stop-after translate
declare signext i8 @signed(i8 zeroext)
declare zeroext i8 @unsigned()
declare void @report() cold

define signext i8 @f(i1 %flag, i8 %x) {
entry:
  br i1 %flag, label %rare, label %usual
rare:
  call void @report()
  br label %next
next:
  %differs = tail call i8 @unsigned()
  br label %return
usual:
  %agrees = tail call i8 @signed(i8 %x)
  br label %return
return:
  %result = phi i8 [ %differs, %next ], [ %agrees, %usual ]
  ret i8 %result
}

; expected:
; mir 2
; target x86_64
;
; declare @report
; declare @unsigned
; declare @signed
;
; define odr i8 signext @f(i1 %0, i8 %1) {
; bb.0:
;   successors: %bb.2(0.0038910506), %bb.1(0.99610895)
;   G_BRCOND %0, %bb.2
;   G_BR %bb.1
; bb.1:
;   %2:_(s8) = tail G_CALL i8 signext @signed(i8 zeroext %1)
;   G_RETURN %2
; bb.2 (cold):
;   G_CALL void @report()
;   %3:_(s8) = G_CALL i8 zeroext @unsigned()
;   G_BR %bb.3
; bb.3:
;   %4:_(s8) = G_PHI %3(s8), %bb.2
;   G_RETURN %4
; }
