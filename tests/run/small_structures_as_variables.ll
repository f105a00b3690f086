; Allocas that are reached through a first member, or copied whole, keep their values as variables.
%wrapper = type { { double } }

@source = global [9 x i8] c"\01\02\03\04\05\06\07\08\09"
@target = global [4 x i8] c"\FF\FF\FF\FF"

define internal double @passed_on(double %number, i1 %doubles) noinline {
entry:
  %first = alloca %wrapper
  %second = alloca %wrapper
  %inner = getelementptr %wrapper, ptr %first, i32 0, i32 0
  %member = getelementptr { double }, ptr %inner, i32 0, i32 0
  store double %number, ptr %member
  br i1 %doubles, label %twice, label %done
twice:
  %sum = fadd double %number, %number
  store double %sum, ptr %first
  br label %done
done:
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 8, i1 false)
  %result = load double, ptr %second
  ret double %result
}

define i32 @main() {
  %pair = alloca i16
  call void @llvm.memcpy.p0.p0.i64(ptr %pair, ptr getelementptr (i8, ptr @source, i64 1), i64 2, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr getelementptr (i8, ptr @target, i64 1), ptr %pair, i64 2, i1 false)
  %copied = load i32, ptr @target, align 1

  ; A part of it is read, so this one stays in memory.
  %whole = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %whole, ptr @source, i64 8, i1 false)
  %upper = getelementptr i32, ptr %whole, i32 1
  %part = load i32, ptr %upper

  %once = call double @passed_on(double 1.5, i1 false)
  %twice = call double @passed_on(double 1.5, i1 true)
  %a = icmp eq i32 %copied, u0xff0302ff
  %b = icmp eq i32 %part, u0x08070605
  %c = fcmp oeq double %once, 1.5
  %d = fcmp oeq double %twice, 3.0
  %ab = and i1 %a, %b
  %cd = and i1 %c, %d
  %all = and i1 %ab, %cd
  %status = select i1 %all, i32 0, i32 1
  ret i32 %status
}
