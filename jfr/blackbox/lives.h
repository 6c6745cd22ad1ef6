/* The lives in a folder of black boxes, for those who only read it. */
#ifndef JFRC_BLACKBOX_LIVES_H
#define JFRC_BLACKBOX_LIVES_H

#include "jfr/blackbox/folder.h"

/* As jfrc_folder_survey(), and reads each box for its times. */
bool jfrc_lives_survey(struct jfrc_folder *folder, const char *directory);

/* Opens a file for reading, or gives -1 and errno. Nobody packs a dead box until jfrc_box_let_go(). */
int jfrc_lives_open(const char *path, struct jfrc_box_head *head);

#endif
