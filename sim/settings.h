/* The settings in a blueprint's INI text. settings.c reads them, or else no_settings.c. */
#ifndef ECOSIM_SETTINGS_H
#define ECOSIM_SETTINGS_H

/* Gives 1, to go on. */
typedef int settings_taker(void *context, const char *section, const char *name, const char *value);

/* Calls `take` for each setting in turn. `name` stands for the text in messages. */
void settings_read(const char *text, const char *name, settings_taker *take, void *context);

#endif
