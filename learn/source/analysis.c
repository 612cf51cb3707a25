#include "learn/source/analysis.h"

#include "learn/source/libc.h"

#include <string.h>

// A copy of a string serves as the string does.
static struct root root_through_copies(struct reading *reading, LLVMValueRef value)
{
    LLVMValueRef callee = bitcode_callee(&reading->analysis->bitcode, bitcode_uncast(value));
    bool is_copy = callee && strcmp(bitcode_name(callee), "strdup") == 0;
    return chains_root(is_copy ? LLVMGetOperand(bitcode_uncast(value), 0) : value);
}

// The one value that is put in a local variable whose address is passed on; else NULL.
static LLVMValueRef held_by(LLVMValueRef variable)
{
    LLVMValueRef held = NULL;
    for (LLVMUseRef use = LLVMIsAAllocaInst(variable) ? LLVMGetFirstUse(variable) : NULL; use;
         use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAStoreInst(user) || LLVMGetOperand(user, 1) != variable)
            continue;
        if (held)
            return NULL;
        held = LLVMGetOperand(user, 0);
    }
    return held;
}

// The caller's value for a root of the callee's; NULL if it has none in hand.
static LLVMValueRef argument_for(LLVMValueRef call, struct root root)
{
    if ((root.kind != ROOT_PARAM && root.kind != ROOT_POINTEE) ||
        root.id >= LLVMGetNumArgOperands(call))
        return NULL;
    LLVMValueRef argument = LLVMGetOperand(call, (unsigned)root.id);
    return root.kind == ROOT_PARAM ? argument : held_by(bitcode_uncast(argument));
}

// The same as a root. A pointer that is passed on has the same pointee.
static struct root root_for(struct reading *reading, LLVMValueRef call, struct root root)
{
    LLVMValueRef value = argument_for(call, root);
    if (value || root.kind != ROOT_POINTEE)
        return value ? root_through_copies(reading, value) : (struct root){0};
    struct root pointer = root_for(reading, call, (struct root){ROOT_PARAM, root.id});
    return pointer.kind == ROOT_PARAM ? (struct root){ROOT_POINTEE, pointer.id} : (struct root){0};
}

void analysis_note_causes(struct reading *reading, enum fact_kind kind, LLVMValueRef integer)
{
    struct roots causes = chains_causes(integer);
    for (unsigned i = 0; i < causes.count; i++)
        analysis_note(reading, (struct fact){.kind = kind, .subject = causes.items[i]});
}

static void inherit(struct reading reading, LLVMValueRef call, struct fact fact)
{
    LLVMValueRef subject = argument_for(call, fact.subject), other = argument_for(call, fact.other);
    // The line that shows a fact is the innermost of ours.
    reading.line = fact.file ? fact.line : reading.line;
    reading.file = fact.file ? fact.file : reading.file;
    if (fact_is_pair(fact.kind) && subject && other) {
        arrays_note_pair(&reading, other, subject, &fact);
    } else if ((fact.kind == FACT_ALLOC_SIZE || fact.kind == FACT_LOOP_COUNT) && subject) {
        analysis_note_causes(&reading, fact.kind, subject);
    } else {
        fact.subject = root_for(&reading, call, fact.subject);
        if (fact.other.kind == ROOT_PARAM || fact.other.kind == ROOT_POINTEE) {
            fact.other = root_for(&reading, call, fact.other);
            fact.subject.kind = fact.other.kind ? fact.subject.kind : ROOT_NONE;
        }
        analysis_note(&reading, fact);
    }
}

static void read_product(struct reading *reading, LLVMValueRef call)
{
    int64_t unit = 0;
    for (unsigned i = 1; i <= 2 && LLVMGetNumArgOperands(call) > 2; i++)
        if (bitcode_number(LLVMGetOperand(call, i), &unit) && unit > 0)
            arrays_note_pair(reading, LLVMGetOperand(call, 0), LLVMGetOperand(call, 3 - i),
                             &(struct fact){.kind = FACT_LENGTH, .unit = (uint64_t)unit});
}

static const struct summary *sum_up(struct analysis *analysis, LLVMValueRef function);

static void read_call(struct reading *reading, LLVMValueRef call, LLVMValueRef callee)
{
    const struct summary *summary = sum_up(reading->analysis, callee);
    for (size_t i = 0; i < summary->facts.count; i++) {
        struct fact fact = summary->facts.items[i];
        if (fact.kind == FACT_READ_FILE && libc_opens_to_write(bitcode_name(callee), call))
            fact.kind = FACT_WRITE_FILE;
        inherit(*reading, call, fact);
    }
    if (summary->is_product)
        read_product(reading, call);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef argument = LLVMGetOperand(call, i);
        if (!bitcode_is_pointer(argument))
            continue;
        unsigned access = accesses_of(reading->analysis, callee, i) & ~ACCESS_RETURNED;
        if (access)
            arrays_note_access(reading, argument, access != ACCESS_UNKNOWN);
        else if (i > 0)
            arrays_note_end(reading, LLVMGetOperand(call, i - 1), argument, true);
    }
}

static void read_comparison(struct reading *reading, LLVMValueRef test)
{
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef a = LLVMGetOperand(test, i), b = LLVMGetOperand(test, !i);
        LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
        struct root other = chains_root(chains_term(b).base);
        if (bitcode_is_pointer(a))
            arrays_note_end(reading, a, b, false);
        else if (predicate != LLVMIntEQ && predicate != LLVMIntNE && other.kind)
            analysis_note(reading, (struct fact){FACT_COMPARED, chains_root(chains_term(a).base),
                                                 .other = other});
    }
}

static void read_instruction(struct reading *reading, LLVMValueRef instruction)
{
    LLVMValueRef callee = bitcode_callee(&reading->analysis->bitcode, instruction);
    if (callee) {
        read_call(reading, instruction, callee);
    } else if (LLVMIsALoadInst(instruction)) {
        arrays_note_access(reading, LLVMGetOperand(instruction, 0), true);
    } else if (LLVMIsAStoreInst(instruction)) {
        LLVMValueRef place = LLVMGetOperand(instruction, 1);
        struct root stored = root_through_copies(reading, LLVMGetOperand(instruction, 0));
        arrays_note_access(reading, place, true);
        analysis_note(reading, (struct fact){FACT_STORED, stored, .other = chains_field(place)});
    } else if (LLVMIsAICmpInst(instruction)) {
        read_comparison(reading, instruction);
    } else if (LLVMIsAPHINode(instruction)) {
        arrays_note_loop(reading, instruction);
    } else if (LLVMIsAAllocaInst(instruction)) {
        struct root size = chains_root(chains_term(LLVMGetOperand(instruction, 0)).base);
        analysis_note(reading, (struct fact){FACT_ALLOC_SIZE, .subject = size});
    }
}

// A phi has no line, but the next instruction that has one is its loop's.
static void locate(struct reading *reading, LLVMValueRef instruction)
{
    while (instruction && !LLVMGetDebugLocLine(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    unsigned length = 0;
    const char *file = instruction ? LLVMGetDebugLocFilename(instruction, &length) : NULL;
    if (!file)
        return;
    if (!reading->file || strlen(reading->file) != length ||
        memcmp(reading->file, file, length) != 0)
        reading->file = arena_format(&reading->analysis->arena, "%.*s", (int)length, file);
    reading->line = LLVMGetDebugLocLine(instruction);
}

static const struct summary *sum_up(struct analysis *analysis, LLVMValueRef function)
{
    struct reading reading = {.analysis = analysis,
                              .summary = analysis_summary(analysis, function)};
    if (reading.summary->has_facts)
        return reading.summary;
    reading.summary->has_facts = true;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;
             instruction = LLVMGetNextInstruction(instruction)) {
            locate(&reading, instruction);
            reading.block = block;
            read_instruction(&reading, instruction);
        }
    }
    return reading.summary;
}

void analysis_run(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->bitcode.count; i++)
        for (LLVMValueRef function = LLVMGetFirstFunction(analysis->bitcode.modules[i]); function;
             function = LLVMGetNextFunction(function))
            sum_up(analysis, function);
}
