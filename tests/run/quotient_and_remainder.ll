; A division and the remainder beside it share one instruction, in either order.
define internal i64 @quotient_first(i64 %a, i64 %b) noinline {
  %quotient = udiv i64 %a, %b
  %remainder = urem i64 %a, %b
  %hundreds = mul i64 %quotient, 100
  %both = add i64 %hundreds, %remainder
  ret i64 %both
}

define internal i32 @remainder_first(i32 %a, i32 %b) noinline {
  %remainder = srem i32 %a, %b
  %quotient = sdiv i32 %a, %b
  %hundreds = mul i32 %quotient, 100
  %both = add i32 %hundreds, %remainder
  ret i32 %both
}

define i32 @main() {
  %unsigned = call i64 @quotient_first(i64 47, i64 5)
  %signed = call i32 @remainder_first(i32 -47, i32 5)
  %a = icmp eq i64 %unsigned, 902
  %b = icmp eq i32 %signed, -902
  %ok = and i1 %a, %b
  %status = select i1 %ok, i32 0, i32 1
  ret i32 %status
}
