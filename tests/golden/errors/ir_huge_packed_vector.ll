; Its 65,600 bits, taken for a type, would read as a pointer.
; error: a vector whose lanes share bytes has 32768 bits at most in memory
define i82 @lane(ptr %p) {
  %vector = load <800 x i82>, ptr %p
  %lane = extractelement <800 x i82> %vector, i32 5
  ret i82 %lane
}
