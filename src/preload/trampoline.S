/* The code between a caller and a wrapped function. Stub N calls wrapper_before with bindings[N] and the arguments. If
 * wrapper_before returns false, the trampoline jumps to the function, which then sees the original caller. Otherwise it
 * calls the function, and then wrapper_after. The unwinder calls wrapper_unwound when an exception passes. */
#include "preload/binding.h"

#ifdef __CET__
#include <cet.h>
#endif

#define FUNCTION(name) .globl name; .hidden name; .type name, %function; .balign STUB_SIZE; name:
#define PC_RELATIVE 0x1b

    .text

#if defined __x86_64__ && defined REGISTER_ARGUMENTS

/* The frame holds a struct call, and then: %rax, which counts a variadic call's floating-point arguments; %xmm0 and
 * %xmm1, for CBLAS's alpha and beta; and the result. */
#define FRAME CALL_TO_FRAME_RECORD
#define AT(offset) (offset) - FRAME(%rbp)
#define END_BRANCH .byte 0xF3, 0x0F, 0x1E, 0xFA

FUNCTION(trampoline_stubs)
    .cfi_startproc
    .set number, 0
    .rept MAX_BINDINGS
    END_BRANCH
    lea bindings + number * BINDING_SIZE(%rip), %r11
    jmp trampoline
    .balign STUB_SIZE
    .set number, number + 1
    .endr
    .cfi_endproc

.macro restore_arguments
    mov AT(0), %rdi
    mov AT(8), %rsi
    mov AT(16), %rdx
    mov AT(24), %rcx
    mov AT(32), %r8
    mov AT(40), %r9
    mov AT(CALL_SIZE), %rax
    movq AT(CALL_SIZE + 8), %xmm0
    movq AT(CALL_SIZE + 16), %xmm1
    mov AT(CALL_BINDING), %r11
.endm

FUNCTION(trampoline)
    .cfi_startproc
    .cfi_personality PC_RELATIVE, wrapper_unwound
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $FRAME, %rsp
    mov %rdi, AT(0)
    mov %rsi, AT(8)
    mov %rdx, AT(16)
    mov %rcx, AT(24)
    mov %r8, AT(32)
    mov %r9, AT(40)
    mov %rax, AT(CALL_SIZE)
    movq %xmm0, AT(CALL_SIZE + 8)
    movq %xmm1, AT(CALL_SIZE + 16)
    mov %r11, AT(CALL_BINDING)
    lea 16(%rbp), %rax
    mov %rax, AT(CALL_STACK)
    mov %rsp, %rdi
    call wrapper_before
    test %al, %al
    jnz 1f
    restore_arguments
    .cfi_remember_state
    leave
    .cfi_def_cfa %rsp, 8
    jmp *BINDING_TARGET(%r11)

1:  .cfi_restore_state
    mov AT(CALL_STACK_WORDS), %ecx
    test $1, %cl
    jz 3f
    push %rcx /* keeps the stack aligned */
2:  push 8(%rbp, %rcx, 8)
    dec %rcx
3:  test %rcx, %rcx
    jnz 2b
    restore_arguments
    call *BINDING_TARGET(%r11)
    mov %rax, AT(CALL_SIZE + 24)
    lea AT(0), %rdi
    mov %rax, %rsi
    call wrapper_after
    mov AT(CALL_SIZE + 24), %rax
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc

#define FORWARD(name) FUNCTION(trampoline_to_##name) END_BRANCH; jmp name@PLT

#elif defined __aarch64__ && defined REGISTER_ARGUMENTS

/* The frame holds the frame record, a struct call, d0 and d1 for CBLAS's alpha and beta, and the result. */
#define FRAME (16 + CALL_SIZE + 32)
#define AT(offset) [x29, 16 + (offset)]
#define BRANCH_TARGET hint 34

FUNCTION(trampoline_stubs)
    .cfi_startproc
    .set number, 0
    .rept MAX_BINDINGS
    BRANCH_TARGET
    mov x17, number
    b trampoline
    .balign STUB_SIZE
    .set number, number + 1
    .endr
    .cfi_endproc

/* The loader's lazy binding expects the slot's address in x16. */
.macro restore_arguments
    ldp x0, x1, AT(0)
    ldp x2, x3, AT(16)
    ldp x4, x5, AT(32)
    ldp x6, x7, AT(48)
    ldp d0, d1, AT(CALL_SIZE)
    ldr x17, AT(CALL_BINDING)
    ldr x16, [x17, BINDING_SLOT]
    ldr x17, [x17, BINDING_TARGET]
.endm

.macro leave_frame
    mov sp, x29
    ldp x29, x30, [sp], FRAME
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
.endm

FUNCTION(trampoline)
    .cfi_startproc
    .cfi_personality PC_RELATIVE, wrapper_unwound
    stp x29, x30, [sp, -FRAME]!
    mov x29, sp
    .cfi_def_cfa x29, FRAME
    .cfi_offset x29, -FRAME
    .cfi_offset x30, 8 - FRAME
    stp x0, x1, AT(0)
    stp x2, x3, AT(16)
    stp x4, x5, AT(32)
    stp x6, x7, AT(48)
    stp d0, d1, AT(CALL_SIZE)
    adrp x16, bindings
    add x16, x16, :lo12:bindings
    mov x9, BINDING_SIZE
    madd x16, x17, x9, x16
    add x9, x29, FRAME
    stp x16, x9, AT(CALL_BINDING)
    add x0, x29, 16
    bl wrapper_before
    tbnz w0, 0, 1f
    restore_arguments
    .cfi_remember_state
    leave_frame
    br x17

1:  .cfi_restore_state
    ldr x9, AT(CALL_STACK)
    ldr w10, AT(CALL_STACK_WORDS)
    add x11, x10, 1
    and x11, x11, ~1 /* keeps the stack aligned */
    sub sp, sp, x11, lsl 3
    cbz x10, 3f
2:  sub x10, x10, 1
    ldr x11, [x9, x10, lsl 3]
    str x11, [sp, x10, lsl 3]
    cbnz x10, 2b
3:  restore_arguments
    blr x17
    str x0, AT(CALL_SIZE + 16)
    mov x1, x0
    add x0, x29, 16
    bl wrapper_after
    ldr x0, AT(CALL_SIZE + 16)
    leave_frame
    ret
    .cfi_endproc

#define FORWARD(name) FUNCTION(trampoline_to_##name) BRANCH_TARGET; b name

#endif

/* trampoline_to_dlopen and trampoline_to_dlsym jump through the preload's own slots, which are never wrapped. The
 * functions' addresses, as C gives them, can lead back to the program's slots. */
#ifdef FORWARD
FORWARD(dlopen)
FORWARD(dlsym)
#endif

    .section .note.GNU-stack, "", %progbits
