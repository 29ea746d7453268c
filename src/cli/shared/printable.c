#include "cli/shared/printable.h"

#include "common/base/text.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

size_t make_printable(char *text)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    size_t width = 0;
    for (size_t left = strlen(text), length; left > 0; text += length, left -= length) {
        wchar_t character;
        length = mbrtowc(&character, text, left, &(mbstate_t){0});
        int columns = length <= left ? wcwidth(character) : -1;
        if (columns < 0) {
            *text = '?';
            length = 1;
        }
        width += columns < 0 ? 1 : (size_t)columns;
    }
    uselocale(before);
    return width;
}

struct printable printable(const char *text)
{
    struct printable copy;
    text_copy(copy.text, sizeof copy.text, text);
    make_printable(copy.text);
    return copy;
}
