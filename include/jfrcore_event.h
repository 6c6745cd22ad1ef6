/* Another name for jfrcore.h, which has JFRC_EVENT. */
#include "jfrcore.h"
