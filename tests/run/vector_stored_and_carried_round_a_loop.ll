; The loaded vector looks as if it were only copied, but the phi above it wants its lanes too.

@from = global <2 x i128> <i128 5, i128 7>
@to = global <2 x i128> zeroinitializer

define i32 @last(i32 %rounds) noinline {
entry:
  br label %loop
loop:
  %left = phi i32 [%rounds, %entry], [%fewer, %again]
  %carried = phi <2 x i128> [zeroinitializer, %entry], [%loaded, %again]
  %isDone = icmp eq i32 %left, 0
  br i1 %isDone, label %done, label %again
again:
  %loaded = load <2 x i128>, ptr @from
  store <2 x i128> %loaded, ptr @to
  %fewer = sub i32 %left, 1
  br label %loop
done:
  %lane = extractelement <2 x i128> %carried, i32 1
  %low = trunc i128 %lane to i32
  ret i32 %low
}

define i32 @main() {
  %seven = call i32 @last(i32 2)
  %status = sub i32 %seven, 7
  ret i32 %status
}
