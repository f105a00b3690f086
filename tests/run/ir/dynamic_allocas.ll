; Allocas of unknown size or great alignment, and giving their memory back.

define i64 @misalignment(ptr %pointer, i64 %align) {
  %address = ptrtoint ptr %pointer to i64
  %rest = urem i64 %address, %align
  ret i64 %rest
}

; Without the restore, this would take a gigabyte of stack.
define i64 @repeatedly(i32 %count) {
entry:
  br label %loop
loop:
  %round = phi i64 [ 0, %entry ], [ %next, %loop ]
  %mark = call ptr @llvm.stacksave.p0()
  %array = alloca i64, i32 %count, align 64
  %got1 = call i64 @misalignment(ptr %array, i64 64)
  call void @expect(i64 %got1, i64 0)
  %last = getelementptr i64, ptr %array, i32 1249
  store volatile i64 %round, ptr %last
  %seen = load volatile i64, ptr %last
  call void @llvm.stackrestore.p0(ptr %mark)
  %next = add i64 %seen, 1
  %more = icmp ult i64 %next, 100000
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

define i32 @main() {
  %aligned = alloca i8, i32 3, align 256
  %got2 = call i64 @misalignment(ptr %aligned, i64 256)
  call void @expect(i64 %got2, i64 0)
  %got3 = call i64 @repeatedly(i32 1250)
  call void @expect(i64 %got3, i64 100000)
  ret i32 0
}

@mismatch = private constant [20 x i8] c"got %lld, want %lld\00"
declare void @errx(i32, ptr, ...)
define internal void @expect(i64 %got, i64 %want) {
  %ok = icmp eq i64 %got, %want
  br i1 %ok, label %pass, label %fail
fail:
  call void (i32, ptr, ...) @errx(i32 1, ptr @mismatch, i64 %got, i64 %want)
  unreachable
pass:
  ret void
}
