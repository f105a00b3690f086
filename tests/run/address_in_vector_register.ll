; The address of a symbol or a slot reaches a vector register through casts that take no code.
@cell = global i64 0

define internal i1 @holds(<2 x i64> %pair, double %number, <4 x i32> %halves, ptr %slot) noinline {
  %global = ptrtoint ptr @cell to i64
  %local = ptrtoint ptr %slot to i64
  %first = extractelement <2 x i64> %pair, i32 0
  %second = extractelement <2 x i64> %pair, i32 1
  %bits = bitcast double %number to i64
  %half = extractelement <4 x i32> %halves, i32 3
  %low = trunc i64 %global to i32
  %a = icmp eq i64 %first, %global
  %b = icmp eq i64 %second, %local
  %c = icmp eq i64 %bits, %local
  %d = icmp eq i32 %half, %low
  %ab = and i1 %a, %b
  %cd = and i1 %c, %d
  %all = and i1 %ab, %cd
  ret i1 %all
}

define i32 @main(i32 %count) {
entry:
  %slot = alloca i64
  %global = ptrtoint ptr @cell to i64
  %local = ptrtoint ptr %slot to i64
  %one = insertelement <2 x ptr> poison, ptr @cell, i32 0
  %both = insertelement <2 x ptr> %one, ptr %slot, i32 1
  %pair = ptrtoint <2 x ptr> %both to <2 x i64>
  %low = trunc i64 %global to i32
  %lane = insertelement <4 x i32> poison, i32 %low, i32 0
  %halves = shufflevector <4 x i32> %lane, <4 x i32> poison, <4 x i32> zeroinitializer
  %bits = bitcast i64 %local to double
  %never = icmp eq i32 %count, 100
  br i1 %never, label %other, label %join
other:
  %sum = fadd double %bits, 1.0
  br label %join
join:
  %number = phi double [ %bits, %entry ], [ %sum, %other ]
  %ok = call i1 @holds(<2 x i64> %pair, double %number, <4 x i32> %halves, ptr %slot)
  %status = select i1 %ok, i32 0, i32 1
  ret i32 %status
}
