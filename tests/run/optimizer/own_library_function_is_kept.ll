; Nothing names these two until the back end turns `frem` into a call, and the first calls for the
; second.
define internal double @fmod(double %dividend, double %divisor) {
  %narrow = fptrunc double %dividend to float
  %rest = frem float %narrow, 2.0
  %wide = fpext float %rest to double
  ret double %wide
}

define internal float @fmodf(float %dividend, float %divisor) {
  ret float 42.0
}

define i32 @main(i32 %count) {
  %divisor = sitofp i32 %count to double
  %rest = frem double 7.0, %divisor
  %differs = fcmp une double %rest, 42.0
  %status = zext i1 %differs to i32
  ret i32 %status
}
