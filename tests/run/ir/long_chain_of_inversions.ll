; A select looks through only so many inversions of its mask, and the others must still count.
define internal i32 @pick(<4 x i32> %a, <4 x i32> %b) {
  %m0 = icmp slt <4 x i32> %a, %b
  %m1 = xor <4 x i1> %m0, splat (i1 true)
  %m2 = xor <4 x i1> %m1, splat (i1 true)
  %m3 = xor <4 x i1> %m2, splat (i1 true)
  %m4 = xor <4 x i1> %m3, splat (i1 true)
  %m5 = xor <4 x i1> %m4, splat (i1 true)
  %m6 = xor <4 x i1> %m5, splat (i1 true)
  %m7 = xor <4 x i1> %m6, splat (i1 true)
  %m8 = xor <4 x i1> %m7, splat (i1 true)
  %m9 = xor <4 x i1> %m8, splat (i1 true)
  %m10 = xor <4 x i1> %m9, splat (i1 true)
  %m11 = xor <4 x i1> %m10, splat (i1 true)
  %larger = select <4 x i1> %m11, <4 x i32> %a, <4 x i32> %b
  %sum = call i32 @llvm.vector.reduce.add(<4 x i32> %larger)
  ret i32 %sum
}

define i32 @main() {
  %sum = call i32 @pick(<4 x i32> <i32 1, i32 20, i32 3, i32 4000>, <4 x i32> <i32 100, i32 2, i32 5, i32 7>)
  %status = sub i32 %sum, 4125
  ret i32 %status
}
