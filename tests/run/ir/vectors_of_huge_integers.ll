; Each lane of a product or quotient above 1,024 bits is a loop.

define <2 x i2048> @scale(<2 x i2048> %x, <2 x i2048> %up, <2 x i2048> %down) {
  %high = shl <2 x i2048> %x, splat (i2048 1500)
  %product = mul <2 x i2048> %high, %up
  %quotient = sdiv <2 x i2048> %product, %down
  %low = ashr <2 x i2048> %quotient, splat (i2048 1500)
  ret <2 x i2048> %low
}

define i32 @main() {
  %found = call <2 x i2048> @scale(<2 x i2048> <i2048 14, i2048 -15>, <2 x i2048> <i2048 3, i2048 4>,
                                   <2 x i2048> <i2048 7, i2048 5>)
  %differs = icmp ne <2 x i2048> %found, <i2048 6, i2048 -12>
  %bits = bitcast <2 x i1> %differs to i2
  %status = zext i2 %bits to i32
  ret i32 %status
}
