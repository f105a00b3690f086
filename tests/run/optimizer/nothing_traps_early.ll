; A load or a quotient that the program would not have reached stays behind its guard.
@calls = internal global i32 0

define i32 @guarded(ptr %p, i32 %divisor, i32 %count, i1 %wanted) noinline {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %more = icmp slt i32 %i, %count
  br i1 %more, label %body, label %done
body:
  br i1 %wanted, label %risky, label %latch
risky:
  %item = load i32, ptr %p
  %share = sdiv i32 -2147483648, %divisor
  %both = add i32 %item, %share
  br label %latch
latch:
  %term = phi i32 [ %both, %risky ], [ 1, %body ]
  %total = add i32 %sum, %term
  %next = add i32 %i, 1
  br label %head
done:
  ret i32 %sum
}

; No round runs, so the place is neither read nor written.
define void @accumulate(ptr %total, i32 %count) noinline {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %count
  br i1 %more, label %body, label %done
body:
  %old = load i32, ptr %total
  %new = add i32 %old, %i
  store i32 %new, ptr %total
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}

; The place is read-only, and the store never runs.
@fixed = constant i32 5
define void @keep_greatest(ptr %greatest, i32 %count) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %greatest
  %exceeds = icmp sgt i32 %i, %old
  br i1 %exceeds, label %set, label %latch
set:
  store i32 %i, ptr %greatest
  br label %latch
latch:
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The call ends the program before the first quotient.
declare void @exit(i32)
define void @leaves_first(i32 %status, i32 %divisor) noinline {
entry:
  br label %loop
loop:
  call void @exit(i32 %status)
  %share = udiv i32 1, %divisor
  store volatile i32 %share, ptr @calls
  br label %loop
}

define i32 @main() {
  %a = call i32 @guarded(ptr null, i32 0, i32 5, i1 false)
  %b = call i32 @guarded(ptr null, i32 -1, i32 0, i1 true)
  call void @accumulate(ptr null, i32 0)
  call void @keep_greatest(ptr @fixed, i32 4)
  %sum = add i32 %a, %b
  %status = sub i32 %sum, 5
  call void @leaves_first(i32 %status, i32 0)
  ret i32 1
}
