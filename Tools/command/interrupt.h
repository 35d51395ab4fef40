/* Ctrl-C and its kin ask the work to stop and clean up. A second one ends the process at once. */
#ifndef ISOSLAB_COMMAND_INTERRUPT_H
#define ISOSLAB_COMMAND_INTERRUPT_H

void interrupt_catch(void);
int interrupt_is_pending(void);
/* Dies of the signal that was caught, if any, so that a calling script stops too. */
void interrupt_pass_on(void);

#endif
