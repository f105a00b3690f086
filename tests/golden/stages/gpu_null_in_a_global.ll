; Null is -1 in LDS and private memory, in a global as in code.
; lathe: compile --target gfx1100 --stop-after translate
target triple = "amdgcn-amd-amdhsa"

@shared = addrspace(1) global ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3))
@private = addrspace(1) global ptr addrspace(5) addrspacecast (ptr null to ptr addrspace(5))
@flat = addrspace(1) global ptr addrspacecast (ptr addrspace(3) inttoptr (i32 -1 to ptr addrspace(3)) to ptr)
; expected:
; mir 2
; target gfx1100
;
; @shared = global c"\FF\FF\FF\FF", align 4
; @private = global c"\FF\FF\FF\FF", align 4
; @flat = global zero 8, align 8
