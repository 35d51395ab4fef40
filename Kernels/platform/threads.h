/* Threads, locks and the clock. */
#ifndef ISOSLAB_PLATFORM_THREADS_H
#define ISOSLAB_PLATFORM_THREADS_H

#include <pthread.h>
#include <stdbool.h>

typedef pthread_t isoslab_thread;
typedef pthread_mutex_t isoslab_mutex;
typedef pthread_cond_t isoslab_condition;
typedef pthread_once_t isoslab_once;

#define ISOSLAB_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define ISOSLAB_CONDITION_INIT PTHREAD_COND_INITIALIZER
#define ISOSLAB_ONCE_INIT PTHREAD_ONCE_INIT

/* Seconds on a clock that never goes back. */
double isoslab_now(void);

/* Returns false if the system has no thread to give. */
bool isoslab_start_thread(isoslab_thread *thread, void *(*body)(void *user), void *user);
/* As that, but signals to the process, such as Ctrl-C, are left to the program's own threads. */
bool isoslab_start_thread_without_signals(isoslab_thread *thread, void *(*body)(void *user),
                                          void *user);
void isoslab_join_thread(isoslab_thread thread);
void isoslab_detach_thread(isoslab_thread thread);
/* Lets another thread have the core. */
void isoslab_yield(void);
void isoslab_sleep(double seconds);
void isoslab_wait_at_most(isoslab_condition *condition, isoslab_mutex *mutex, double seconds);

static inline void isoslab_call_once(isoslab_once *once, void (*body)(void)) {
  pthread_once(once, body);
}

static inline void isoslab_mutex_init(isoslab_mutex *mutex) {
  pthread_mutex_init(mutex, NULL);
}

static inline void isoslab_mutex_destroy(isoslab_mutex *mutex) {
  pthread_mutex_destroy(mutex);
}

static inline void isoslab_lock(isoslab_mutex *mutex) {
  pthread_mutex_lock(mutex);
}

static inline void isoslab_unlock(isoslab_mutex *mutex) {
  pthread_mutex_unlock(mutex);
}

static inline void isoslab_condition_init(isoslab_condition *condition) {
  pthread_cond_init(condition, NULL);
}

static inline void isoslab_condition_destroy(isoslab_condition *condition) {
  pthread_cond_destroy(condition);
}

static inline void isoslab_wait(isoslab_condition *condition, isoslab_mutex *mutex) {
  pthread_cond_wait(condition, mutex);
}

static inline void isoslab_wake_one(isoslab_condition *condition) {
  pthread_cond_signal(condition);
}

static inline void isoslab_wake_all(isoslab_condition *condition) {
  pthread_cond_broadcast(condition);
}

#endif
