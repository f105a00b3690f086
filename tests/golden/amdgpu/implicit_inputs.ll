; A direct call leaves out the implicit inputs that its callee's attributes deny.
; lathe: compile -O1 --stop-after select --target gfx1100

define i32 @reads_group_id(i32 %a) #0 {
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  %sum = add i32 %a, %x
  ret i32 %sum
}

define i32 @call_passes_only_group_id(i32 %a) #0 {
  %answer = call i32 @reads_group_id(i32 %a)
  ret i32 %answer
}

attributes #0 = {
  "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-dispatch-id"
  "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z"
  "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z"
}

; expected:
; mir 2
; target gfx1100
;
; define odr i32 @reads_group_id(i32) features "+fma" after select {
; bb.0:
;   %0:sgpr(s32){$s12}, %1:sgpr(s64){$s30}, %2:vgpr(s32){$v0} = Parameters
;   %3:vgpr(s32) = v_add_u32 %2, %0
;   Return %1{$s30}, %3{$v0}
; }
;
; define odr i32 @call_passes_only_group_id(i32) features "+fma" after select {
;   %stack.0 = outgoing 0, align 16
; bb.0:
;   %0:sgpr(s32){$s12}, %1:sgpr(s64){$s30}, %2:vgpr(s32){$v0} = Parameters
;   %3:vgpr(s32){$v0} = Call @reads_group_id, %2{$v0}, %0{$s12}, clobbers(amdgpu)
;   Return %1{$s30}, %3{$v0}
; }
