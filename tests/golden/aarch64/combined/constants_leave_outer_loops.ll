; A constant of an outer loop is made once, and keeps its register through the inner loop.
; lathe: compile -O1 --target aarch64 --stop-after regalloc
define i64 @scramble(ptr %words, i64 %count) {
entry:
  br label %outer
outer:
  %at = phi i64 [ 0, %entry ], [ %next, %done ]
  %hash = mul i64 %at, 7046029254386353131
  br label %inner
inner:
  %word = load volatile i64, ptr %words
  %found = icmp eq i64 %word, %hash
  br i1 %found, label %done, label %inner
done:
  %next = add i64 %at, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %outer, label %exit
exit:
  ret i64 %hash
}
; expected:
; mir 2
; target aarch64
;
; define odr i64 @scramble(ptr, i64) after regalloc {
; bb.0:
;   successors: %bb.1
;   $x0, $x1 = Parameters
;   $x3 = Mov.8 literal(0x61c8864680b583eb)
;   $x2 = Mov.8 0
;   B
; bb.1 (frequency 32, loop %bb.3):
;   successors: %bb.2
;   $x4 = Madd.8 $x2, $x3, $xzr
;   B
; bb.2 (frequency 1024, loop %bb.2):
;   successors: %bb.3(0.03125), %bb.2(0.96875)
;   $x5 = LoadAlone.8 [$x0]
;   Cmp.8 $x5, $x4
;   Bcc eq
; bb.3 (frequency 32):
;   successors: %bb.1(0.96875), %bb.4(0.03125)
;   $x2 = Add.8 $x2, 1
;   Cmp.8 $x2, $x1
;   Bcc lo
; bb.4:
;   $x0 = COPY.8 $x4
;   Ret $x0
; }
