/* Has the front end keep its chunks beside the black box, and within their share of its folder. */
#ifndef JFRC_JNI_NATIVES_BOX_REPOSITORY_H
#define JFRC_JNI_NATIVES_BOX_REPOSITORY_H

#include <jni.h>
#include <stdbool.h>

/* Does nothing without a box, or if a place other than the temporary directory has been chosen. */
void jfrc_box_repository_adopt(JNIEnv *env);

/* The option `repository` has chosen, even if that is the temporary directory. */
void jfrc_box_repository_refrain(void);

/* Lowers the maximum size of the recordings that are about to outgrow the share. On any thread of ours. */
void jfrc_box_repository_bound(void);

/*
 * The front end's shutdown hook is about to delete its repository. The process may yet be killed in another
 * hook, so the chunks stay until the box goes.
 */
void jfrc_box_repository_spare(JNIEnv *env);

/* For a clean exit: must the box stay, for the sake of its chunks? */
bool jfrc_box_repository_is_preserved(JNIEnv *env);

#endif
