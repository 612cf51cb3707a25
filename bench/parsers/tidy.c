// Parses HTML, repairs it, reports on it, and writes it as HTML or as XHTML.
#include "driver.h"

#if __has_include(<tidy.h>)
#include <tidy.h>
#include <tidybuffio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TidyBuffer input, output, errors;
    tidyBufInit(&input);
    tidyBufInit(&output);
    tidyBufInit(&errors);
    tidyBufAppend(&input, (void *)data, (uint)size);
    TidyDoc document = tidyCreate();
    tidySetErrorBuffer(document, &errors);
    tidyOptSetBool(document, TidyForceOutput, yes);
    tidyOptSetBool(document, TidyXhtmlOut, size % 2 ? yes : no);
    if (tidyParseBuffer(document, &input) >= 0 && tidyCleanAndRepair(document) >= 0 &&
        tidyRunDiagnostics(document) >= 0)
        tidySaveBuffer(document, &output);
    tidyRelease(document);
    tidyBufFree(&input);
    tidyBufFree(&output);
    tidyBufFree(&errors);
    return 0;
}
#endif
