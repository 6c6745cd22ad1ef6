/* The program's own SIGURG works as it would without the sampler's. */
#include <setjmp.h>
#include <signal.h>

#include "jfr/sampler/handler.h"
#include "tests/hosts/fixture.h"

TestSuite(signals, .init = enter_directory, .fini = leave_directory);

static volatile sig_atomic_t first_count, second_count;
static struct sigaction before_second;
static jmp_buf way_out;

static void first(int number)
{
    first_count += number == SIGURG;
}

static void second(int number, siginfo_t *info, void *context)
{
    second_count++;
    before_second.sa_sigaction(number, info, context);
}

static void put_a_handler_in_and_take_it_out(void)
{
    signal(SIGURG, first);
    REQUIRE(jfrc_handler_restore());
    for (int round = 1; round <= 10; round++) {
        sigaction(SIGURG, &(struct sigaction){.sa_sigaction = second, .sa_flags = SA_SIGINFO},
                  &before_second);
        REQUIRE(jfrc_handler_restore() && raise(SIGURG) == 0);
        REQUIRE(second_count == round && first_count == 2 * round - 1);
        sigaction(SIGURG, &before_second, NULL);
        REQUIRE((round % 2 || jfrc_handler_restore()) && raise(SIGURG) == 0);
        REQUIRE(second_count == round && first_count == 2 * round);
    }
}

Test(signals, the_old_handler_that_a_program_calls_or_puts_back_is_its_own)
{
    run_host(put_a_handler_in_and_take_it_out);
}

static void jump(int number)
{
    longjmp(way_out, number);
}

static void jump_out_of_a_handler(void)
{
    struct sigaction action = {.sa_handler = jump};
    sigaddset(&action.sa_mask, SIGUSR1);
    sigaction(SIGURG, &action, NULL);
    REQUIRE(jfrc_handler_restore() && sigaction(SIGURG, NULL, &action) == 0 &&
            !(action.sa_flags & SA_RESTART));
    if (setjmp(way_out) == 0)
        raise(SIGURG);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    REQUIRE(sigismember(&blocked, SIGUSR1) && sigismember(&blocked, SIGURG) &&
            !sigismember(&blocked, SIGTERM));
}

Test(signals, a_handler_keeps_its_mask_and_interrupts_calls_if_it_asks_to)
{
    run_host(jump_out_of_a_handler);
}
